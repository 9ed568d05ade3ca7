"""Seeing a layer's output as a grid, and finding the layers that could be the target."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

MOST_PREFIX_TOKENS = 8


def as_grid(output: torch.Tensor, image: tuple[int, ...]) -> torch.Tensor | None:
    """By image, channel, row and column; None if the output has no place in the image."""
    height, width = image

    def fits(rows: int, columns: int) -> bool:
        # Strides and padding move a side by a cell or two.
        alike = rows == columns if height == width else abs(rows * width / height - columns) <= 2
        return alike and rows * columns > 1 and rows <= height

    if output.ndim == 4 and fits(*output.shape[2:]):
        return output
    if output.ndim == 4 and fits(*output.shape[1:3]):
        return output.permute(0, 3, 1, 2)
    if output.ndim == 3:
        for patch in range(1, min(image) // 2 + 1):
            rows, columns = height // patch, width // patch
            if 0 <= output.shape[1] - rows * columns <= MOST_PREFIX_TOKENS:
                return torch.unflatten(output[:, -rows * columns :].mT, 2, (rows, columns))
    return None


def candidates(
    module: torch.nn.Module, run: Callable[[], Any], image: tuple[int, ...]
) -> tuple[list[str], list[str]]:
    """The layers that run once and give a grid, and those of them to try as the default, in turn.

    That is the last of a CNN. In a transformer it is the last normalisation that works, since
    after the last attention only the class token counts.
    """
    calls = Counter[str]()
    grids = dict[str, int]()

    def note(name: str, _layer: Any, _inputs: Any, output: Any) -> None:
        calls[name] += 1
        if isinstance(output, torch.Tensor) and as_grid(output, image) is not None:
            grids[name] = output.ndim

    layers = dict(module.named_modules())
    hooks = [
        layer.register_forward_hook(partial(note, name)) for name, layer in layers.items() if name
    ]
    try:
        run()
    finally:
        for hook in hooks:
            hook.remove()
    last_first = [name for name in reversed(grids) if calls[name] == 1]
    for name in last_first:
        if grids[name] == 3 and "Norm" in type(layers[name]).__name__:
            norms = [n for n in last_first if grids[n] == 3 and "Norm" in type(layers[n]).__name__]
            return last_first, norms
        if isinstance(layers[name], torch.nn.Conv2d):
            break
    return last_first, [name for name in last_first if grids[name] == 4] or last_first
