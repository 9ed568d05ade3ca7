"""Tiny image classifiers. A user's model file imports this too."""

from functools import cache

import numpy as np
import torch
from PIL import Image
from torch import nn

SIZE, PATCH = 32, 8


def planted(count, seed=0):
    """Noise with a red or a blue patch near one corner. Gives pixels, labels and the patches."""
    rng = np.random.default_rng(seed)
    pixels, labels = rng.random((count, 3, SIZE, SIZE), dtype=np.float32) / 2, np.arange(count) % 2
    inside = np.zeros((count, SIZE, SIZE), dtype=bool)
    for image, label, mask, (row, column) in zip(
        pixels, labels, inside, rng.choice([0, 24], (count, 2)), strict=True
    ):
        mask[row : row + PATCH, column : column + PATCH] = True
        image[:, mask] = np.eye(3)[2 * label][:, None]
    return pixels, labels, inside


def write_planted(folder, count):
    for number, (pixels, label, _) in enumerate(zip(*planted(count, seed=1), strict=True)):
        (path := folder / ["a_red", "b_blue"][label] / f"{number}.png").parent.mkdir(
            parents=True, exist_ok=True
        )
        Image.fromarray((255 * np.moveaxis(pixels, 0, 2)).astype(np.uint8)).save(path)
    return folder


@cache
def _trained_weights():
    torch.manual_seed(0)
    network, (pixels, labels, _) = _untrained(), planted(64)
    optimiser = torch.optim.Adam(network.parameters(), 0.03)
    for _ in range(60):
        optimiser.zero_grad()
        nn.functional.cross_entropy(
            network(torch.from_numpy(pixels)), torch.from_numpy(labels)
        ).backward()
        optimiser.step()
    return network.state_dict()


def _untrained():
    return nn.Sequential(
        nn.Conv2d(3, 8, 4, 4),
        nn.ReLU(inplace=True),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(8, 2),
    )


def patch_finder():
    (network := _untrained()).load_state_dict(_trained_weights())
    return network


class Halves(nn.Module):
    """One logit: the left half's brightness, less the right half's."""

    def __init__(self):
        super().__init__()
        self.cells = nn.AvgPool2d(8)

    def forward(self, x):
        cells = self.cells(x)
        return cells[..., :2].sum(dim=(1, 2, 3)) - cells[..., 2:].sum(dim=(1, 2, 3))
