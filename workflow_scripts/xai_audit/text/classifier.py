"""The adapter for a transformer."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from xai_audit.core.model import Model
from xai_audit.networks.hub import from_pretrained
from xai_audit.support.arrays import Array
from xai_audit.support.progress import Progress
from xai_audit.text.tokens import Frame, Tokens

# On a CPU, a batch that fits the cache is quicker than a larger one.
BATCH_TOKENS = {"cpu": 2048, "cuda": 32_768}
# One more batch takes about as long as this many more tokens.
BATCH_OVERHEAD = {"cpu": 16, "cuda": 4096}
_ONE_AT_A_TIME = threading.Lock()


class TextClassifier(Model):
    cost = 100

    def __init__(self, load: Callable[[], Any], tokens: Tokens) -> None:
        """The network is loaded when first asked, since most jobs only read the coalitions."""
        self.tokens = tokens
        self._load = load

    @classmethod
    def saved_in(cls, folder: Path, tokens: Tokens) -> Self:
        return cls(partial(load_network, folder, tokens.frame), tokens)

    @cached_property
    def _network(self) -> Any:
        return self._load()

    def predict(self, x: Array) -> Array:
        """Scores equal inputs once."""
        inputs, which = np.unique(self.tokens.pieces_of(x), axis=0, return_inverse=True)
        with _ONE_AT_A_TIME:
            texts = self.tokens.texts(inputs)
            logits = score(self._network.eval(), self.tokens.frame, texts, self.threads)
        return (np.diff(logits) if logits.shape[1] == 2 else logits)[which]


def score(network: Any, frame: Frame, texts: Sequence[Any], threads: int = 1) -> Array:
    """The logits of these lines of tokens, in batches of like length."""
    import torch

    from xai_audit.networks.devices import Batches, quick_kernels

    progress, device = Progress(len(texts), "texts"), network.device

    @torch.inference_mode()
    def work(rows: Sequence[int]) -> list[Array]:
        with quick_kernels(device):
            found = logits_of(network, frame.batch([texts[row] for row in rows])).cpu().numpy()
        progress.advance(len(rows))
        return list(found)

    batches = _batches(np.array([max(1, frame.length + len(text)) for text in texts]), device.type)
    logits = np.empty((len(texts), network.config.num_labels))
    logits[np.concatenate(batches)] = Batches(device, threads).map(work, batches)
    return logits


def load_network(folder: Path, frame: Frame, **options: Any) -> Any:
    import torch

    kind = "AutoModelForSequenceClassification"
    return ready(from_pretrained(kind, folder, dtype=torch.float32, **options), frame)


def ready(network: Any, frame: Frame) -> Any:
    """On a GPU, where there is one."""
    from xai_audit.networks.devices import choose_device

    if network.config.pad_token_id is None:
        network.config.pad_token_id = frame.pad
    return network.to(choose_device())


def logits_of(network: Any, batch: dict[str, Array]) -> Any:
    import torch

    tensors = {name: torch.from_numpy(lines).to(network.device) for name, lines in batch.items()}
    return network(**tensors).logits


def _batches(lengths: Array, device: str) -> list[list[int]]:
    """The texts are cut by length where padding would cost more than another batch."""
    order = np.argsort(lengths, kind="stable")
    sizes, counts = np.unique(lengths, return_counts=True)
    ends = np.append(0, np.cumsum(counts))
    costs, starts = np.zeros(len(ends)), np.zeros(len(ends), int)
    for end, size in enumerate(sizes, start=1):
        ways = costs[:end] + BATCH_OVERHEAD[device] + (ends[end] - ends[:end]) * size
        starts[end], costs[end] = ways.argmin(), ways.min()
    batches, end = [], len(sizes)
    while end:
        rows = order[ends[starts[end]] : ends[end]]
        pieces = min(len(rows), -(-len(rows) * sizes[end - 1] // BATCH_TOKENS[device]))
        batches += [some.tolist() for some in np.array_split(rows, pieces)]
        end = starts[end]
    return batches
