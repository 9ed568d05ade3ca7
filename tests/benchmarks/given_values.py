"""Scoring values from elsewhere, row by row, beside Quantus."""

import numpy as np
import torch

from benchmarks.timing import CORES, Comparison, by_turns
from builders import Function, split_of
from xai_audit.metrics._trial import Trial
from xai_audit.table.masker import ColumnMasker


def quantus(data):
    for rows, width in ((2000, 40), (20_000, 12)):
        yield _pixel_flipping(rows, width)


def _pixel_flipping(rows, width):
    """One feature at a time takes its median, from either end of each row's order."""
    from quantus import PixelFlipping

    torch.manual_seed(0)
    layers = torch.nn.Linear(width, 32), torch.nn.ReLU(), torch.nn.Linear(32, 1)
    network = torch.nn.Sequential(torch.nn.Flatten(), *layers).eval()
    x, values = np.random.default_rng(0).normal(size=(2, rows, width)).astype(np.float32)
    # Quantus takes one number for all removed features.
    x -= np.median(x, axis=0)

    def predict(some):
        with torch.no_grad():
            return network(torch.as_tensor(some, dtype=torch.float32)).numpy()[:, 0]

    def theirs():
        metric = PixelFlipping(perturb_baseline=0.0, normalise=False, disable_warnings=True)
        given = {"model": network, "x_batch": x[:, None], "y_batch": np.zeros(rows, int)}
        given |= {"softmax": False, "channel_first": True, "batch_size": rows, "device": "cpu"}
        return np.array([metric(a_batch=sign * values[:, None], **given) for sign in (1, -1)])

    def ours():
        split = split_of(x.astype(float), np.zeros(rows), task="regression")
        masker = ColumnMasker(split, Function(predict))
        masker.baseline = np.zeros(width)
        trial = Trial(masker, split.explain, 0, "", CORES)
        changes = trial.at_both_ends(masker.places(values)[None], np.arange(1, width))
        return changes[0, :, :, :, 0].mT + trial.before[:, None]

    (their_seconds, expected), (seconds, found) = by_turns(theirs, ours)
    gap = max(
        np.abs(found[0] - expected[0, :, :-1]).max(),
        np.abs(found[1, :, ::-1] - expected[1, :, :-1]).max(),
    )
    work = f"Both ends of {rows:,} rows' orders of {width} features"
    return Comparison(work, "Quantus", their_seconds, seconds, f"outputs within {gap:.0e}")


BENCHMARKS = {"quantus": quantus}
