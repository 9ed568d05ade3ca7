"""The adapter for a transformer."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from xai_audit.core.model import Model
from xai_audit.networks.hub import from_pretrained
from xai_audit.support.arrays import Array
from xai_audit.support.progress import Progress
from xai_audit.text.tokens import Tokens

# On a CPU, a batch that fits the cache is quicker than a larger one.
BATCH_TOKENS = {"cpu": 2048, "cuda": 32_768}
MOST_PADDING = 0.1
_ONE_AT_A_TIME = threading.Lock()


class TextClassifier(Model):
    cost = 100

    def __init__(self, load: Callable[[], Any], tokens: Tokens) -> None:
        """The network is loaded when first asked, since most jobs only read the coalitions."""
        self.tokens = tokens
        self._load = load

    @classmethod
    def saved_in(cls, folder: Path, tokens: Tokens) -> Self:
        return cls(partial(load_network, folder, tokens), tokens)

    @cached_property
    def _network(self) -> Any:
        return self._load()

    def predict(self, x: Array) -> Array:
        """Scores equal inputs once, in batches of like length."""
        import torch

        from xai_audit.networks.devices import Batches, quick_kernels

        inputs, which = np.unique(self.tokens.pieces_of(x), axis=0, return_inverse=True)
        progress = Progress(len(inputs), "texts")

        @torch.inference_mode()
        def score(rows: Sequence[int]) -> list[Array]:
            with quick_kernels(network.device):
                found = logits_of(network, self.tokens.batch(inputs[rows])).cpu().numpy()
            progress.advance(len(rows))
            return list(found)

        with _ONE_AT_A_TIME:
            network = self._network.eval()
            batches = list(_batches(self.tokens.lengths(inputs), BATCH_TOKENS[network.device.type]))
            logits = np.empty((len(inputs), network.config.num_labels))
            logits[np.concatenate(batches)] = Batches(network.device, self.threads).map(
                score, batches
            )
        return (np.diff(logits) if logits.shape[1] == 2 else logits)[which]


def load_network(folder: Path, tokens: Tokens, **options: Any) -> Any:
    """In 32-bit floats, on a GPU where there is one."""
    import torch

    from xai_audit.networks.devices import choose_device

    kind = "AutoModelForSequenceClassification"
    network = from_pretrained(kind, folder, dtype=torch.float32, **options)
    if network.config.pad_token_id is None:
        network.config.pad_token_id = tokens.frame.pad
    return network.to(choose_device())


def logits_of(network: Any, batch: dict[str, Array]) -> Any:
    import torch

    tensors = {name: torch.from_numpy(lines).to(network.device) for name, lines in batch.items()}
    return network(**tensors).logits


def _batches(lengths: Array, budget: int) -> Iterator[list[int]]:
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        longest = lengths[order[0]]
        rows = order[: max(1, budget // longest)]
        rows = rows[lengths[rows] >= (1 - MOST_PADDING) * longest - 8]
        yield rows.tolist()
        order = order[len(rows) :]
