"""Making a network forget what it has learned, to see whether a method notices."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch


@contextmanager
def shuffled(
    module: torch.nn.Module, run: Callable[[], Any], last_only: bool, mirrored: bool, seed: int
) -> Iterator[None]:
    """`run` makes one pass, which shows the layer that comes last."""
    ran: list[torch.nn.Module] = []
    with ExitStack() as hooks:
        for layer in module.modules():
            if any(weights.ndim > 1 for weights in layer.parameters(False)):
                hooks.enter_context(layer.register_forward_hook(lambda m, *_: ran.append(m)))
        run()
    last = ran[-1] if ran else module
    before = {
        weights: weights.detach().clone()
        for weights in (last if last_only else module).parameters()
    }
    generator = torch.Generator().manual_seed(seed)
    with torch.no_grad():
        for weights in before:
            order = torch.randperm(weights.numel(), generator=generator)
            # Only matrices and filters: a shuffled normalisation would overflow a deep network.
            if weights.ndim > 1:
                weights.copy_(weights.flatten()[order].reshape(weights.shape))
        for weights in last.parameters() if mirrored else ():
            weights.neg_()
    try:
        yield
    finally:
        with torch.no_grad():
            for weights, learned in before.items():
                weights.copy_(learned)
