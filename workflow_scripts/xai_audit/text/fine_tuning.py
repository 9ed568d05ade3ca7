"""Fine-tuning a transformer, so that a killed job can go on where it was."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from xai_audit.common.learner import Learner, Refit
from xai_audit.core.model import Model
from xai_audit.core.split import Schema, Split
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError
from xai_audit.support.progress import Progress
from xai_audit.support.seeds import stream
from xai_audit.support.state import atomically
from xai_audit.text.classifier import TextClassifier, load_network, logits_of
from xai_audit.text.tokens import Tokens

log = logging.getLogger(__name__)

FEWEST_EPOCHS, MOST_EPOCHS, WANTED_STEPS = 3, 30, 300
# The rate is this over the network's width, which gives 3e-5 for a model of BERT-base's size.
RATE_TIMES_WIDTH = 0.025
WARM_UP_SHARE = 0.1
BATCHES_SORTED_TOGETHER = 8


@contextmanager
def _within_memory() -> Iterator[None]:
    """A step's batch cannot shrink by itself, since that would train another model."""
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise InputError(
            "The GPU has too little memory for fine-tuning. Lower `training: {batch_size: ...}` "
            "or `max_tokens`."
        ) from error


@dataclass
class FineTuner(Learner):
    tokens: Tokens
    base: str
    seed: int = 0
    epochs: int | None = None
    learning_rate: float | None = None
    batch_size: int = 16
    threads: int = 1
    checkpoint_seconds: float = 60
    # torch has one random state for the whole process.
    thread_safe = False

    def fit(
        self, schema: Schema, x: Array, y: Array, weight: Array | None = None
    ) -> TextClassifier:
        network = self.train(schema, x, y)
        return TextClassifier(lambda: network, self.tokens)

    def without(self, split: Split, whole: Model | None = None) -> Refit:
        """A dropped part is absent from every text, and the others keep their share of tokens."""
        return self.without_values(split, np.full(len(split.schema.features), np.nan))

    @_within_memory()
    def train(self, schema: Schema, x: Array, y: Array, checkpoint: Path | None = None) -> Any:
        """Every step is seeded by its number, so a resumed run ends as an unbroken one would."""
        pieces = self.tokens.pieces_of(x)
        labels = torch.from_numpy(y.astype(np.int64))
        batches = self._batches(self.tokens.lengths(pieces))
        network = self._new_network(schema.classes).train()
        torch.set_num_threads(self.threads)
        rate = self.learning_rate or RATE_TIMES_WIDTH / network.config.hidden_size
        optimiser = torch.optim.AdamW(network.parameters(), rate, fused=True)
        done = _resume(checkpoint, network, optimiser)
        progress = Progress(len(batches) - done, "steps")
        saved = time.monotonic()
        for step, rows in enumerate(batches[done:], start=done + 1):
            self._seed("step", step)
            position = step / (len(batches) + 1)
            ramp = min(position / WARM_UP_SHARE, (1 - position) / (1 - WARM_UP_SHARE))
            optimiser.param_groups[0]["lr"] = rate * ramp
            logits = logits_of(network, self.tokens.batch(pieces[rows]))
            loss = torch.nn.functional.cross_entropy(logits, labels[rows].to(logits.device))
            if not loss.isfinite():
                raise InputError("Fine-tuning diverged. Lower `training: {learning_rate: ...}`.")
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimiser.step()
            optimiser.zero_grad()
            progress.advance()
            if checkpoint and time.monotonic() - saved >= self.checkpoint_seconds:
                with atomically(checkpoint) as temporary:
                    state = [step, network.state_dict(), optimiser.state_dict()]
                    torch.save(state, temporary)
                saved = time.monotonic()
        torch.set_num_threads(1)
        return network.eval()

    def _new_network(self, classes: list[str]) -> Any:
        self._seed("head")
        return load_network(
            Path(self.base),
            self.tokens.frame,
            id2label=dict(enumerate(classes)),
            label2id={name: number for number, name in enumerate(classes)},
            problem_type="single_label_classification",
            ignore_mismatched_sizes=True,
        )

    def _seed(self, *purpose: object) -> None:
        torch.manual_seed(int(stream(self.seed, "fine-tuning", str(purpose)).integers(2**63)))

    def _batches(self, lengths: Array) -> list[Array]:
        """All steps' rows. Those of like length go together, but only among a few batches."""
        per_epoch = -(-len(lengths) // self.batch_size)
        rng = stream(self.seed, "batches")
        usual = min(max(FEWEST_EPOCHS, -(-WANTED_STEPS // per_epoch)), MOST_EPOCHS)
        batches = []
        for _ in range(self.epochs or usual):
            order = rng.permutation(len(lengths))
            pool = np.arange(len(order)) // (BATCHES_SORTED_TOGETHER * self.batch_size)
            epoch = np.array_split(order[np.lexsort((lengths[order], pool))], per_epoch)
            batches += [epoch[number] for number in rng.permutation(per_epoch)]
        return batches


def _resume(checkpoint: Path | None, network: Any, optimiser: torch.optim.Optimizer) -> int:
    if checkpoint is None or not checkpoint.exists():
        return 0
    step, weights, moments = torch.load(checkpoint, network.device, weights_only=True)
    network.load_state_dict(weights)
    optimiser.load_state_dict(moments)
    log.info("Resuming after step %d", step)
    return step
