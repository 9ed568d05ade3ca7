"""A model as the gradient methods see it, whether it takes columns, words or pixels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from captum.attr import IntegratedGradients, Saliency

from xai_audit.networks.devices import Batches, taking_turns
from xai_audit.support.arrays import Array


@dataclass
class Surface:
    """Some rows as tensors, and the explained output as a differentiable function of them."""

    outputs: Callable[[torch.Tensor], torch.Tensor]
    """From a batch to a logit per class, or to one number."""
    inputs: torch.Tensor
    classes: Array | None
    """By row. A regression has none."""
    baseline: torch.Tensor
    """One row with every feature removed."""
    background: torch.Tensor
    """Rows among which a baseline is drawn."""
    spread: torch.Tensor
    """The usual size of each number's variation, which is the unit of noise."""
    to_features: Callable[[Array], Array]
    """From values in the shape of `inputs` to their sums by feature."""
    batch: int

    def explained(self, batch: torch.Tensor, classes: torch.Tensor) -> torch.Tensor:
        """The log-odds of each row's class, or its value."""
        outputs = self.outputs(batch)
        if outputs.shape[1] == 1:
            return outputs[:, 0] * (1 if self.classes is None else 2 * classes - 1)
        own = classes[:, None] == torch.arange(outputs.shape[1], device=outputs.device)
        return outputs[own] - outputs.masked_fill(own, -torch.inf).logsumexp(dim=1)

    @cached_property
    def gradient(self) -> torch.Tensor:
        """At the inputs. Several methods read it."""
        return self.gradients(self.inputs[None])[0]

    def gradients(self, points: torch.Tensor) -> torch.Tensor:
        """At points by sample and row."""
        flat, classes = points.flatten(0, 1), self._classes.repeat(len(points))

        def work(some: Sequence[int]) -> Any:
            batch = flat[some].detach().requires_grad_()
            return Saliency(self.explained).attribute(
                batch, abs=False, additional_forward_args=classes[some]
            )

        return torch.stack(self._in_batches(work, len(flat), self.batch)).reshape(points.shape)

    def integrated(self, steps: int) -> torch.Tensor:
        """Along the straight path from the baseline."""

        def work(some: Sequence[int]) -> Any:
            return IntegratedGradients(self.explained).attribute(
                self.inputs[some],
                self.baseline,
                additional_forward_args=self._classes[some],
                n_steps=steps,
                internal_batch_size=self.batch,
            )

        rows = max(1, self.batch // steps)
        return torch.stack(self._in_batches(work, len(self.inputs), rows)).to(self.inputs.dtype)

    @torch.no_grad()
    def ends(self) -> Array:
        """By row, the explained output at the baseline, and then at the input."""
        both = torch.cat([self.baseline.expand_as(self.inputs), self.inputs])
        with taking_turns(both.device):
            found = self.explained(both, self._classes.repeat(2))
        return found.reshape(2, -1).cpu().double().numpy()

    def tensor(self, numbers: Array) -> torch.Tensor:
        return self.inputs.new_tensor(numbers)

    def by_feature(self, values: torch.Tensor) -> Array:
        return self.to_features(values.detach().cpu().double().numpy())

    @cached_property
    def _classes(self) -> torch.Tensor:
        classes = np.zeros(len(self.inputs)) if self.classes is None else self.classes
        return torch.as_tensor(classes.astype(np.int64), device=self.inputs.device)

    def _in_batches(self, work: Callable[[Sequence[int]], Any], count: int, size: int) -> list[Any]:
        batches = [list(range(start, min(count, start + size))) for start in range(0, count, size)]
        return Batches(self.inputs.device, threads=1).map(lambda s: list(work(s)), batches)
