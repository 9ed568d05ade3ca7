"""LIME (Ribeiro and others, 2016), with their library's bins and kernels."""

from typing import Annotated

import numpy as np
from annotated_types import Gt, Interval

from xai_audit.methods.base import Family, method
from xai_audit.methods.case import Case
from xai_audit.methods.game import PASSES_PER_WORD, Game
from xai_audit.support.arrays import Array

BACKGROUND_ROWS = 10_000
RIDGE = 1.0


@method(Family.SIMPLIFICATION, kinds=["table", "words"])
def lime(
    case: Case,
    *,
    samples: Annotated[int, Interval(ge=10, le=1_000_000)] | None = None,
    width: Annotated[float, Gt(0)] | None = None,
) -> Array:
    """Mean absolute weight in a linear model fitted around each row, on whether a sample shares
    the row's quartile, level or word. `width` is that of the kernel."""
    if case.masker.has_one_row:
        return _of_words(case, samples or PASSES_PER_WORD * case.masker.width, width or 0.25)
    return _of_columns(case, samples or 5000, width or 0.75)


def _of_words(case: Case, samples: int, width: float) -> Array:
    """The kernel is on the cosine distance from the whole text."""
    game, rng = Game(case), case.rng()
    sizes = rng.integers(1, game.size + 1, (samples, 1))
    kept = rng.permuted(np.arange(game.size) >= sizes, axis=1)
    kept[0] = True
    (worth,) = game.play(case.rows(samples), kept[:, None], lambda outputs: outputs[..., 0])
    distance = 1 - np.sqrt(kept.mean(axis=1))
    return game.widen(_fit(kept, worth, np.exp(-((distance / width) ** 2) / 2))[None])


def _fit(shared: Array, worth: Array, weights: Array) -> Array:
    centred = shared - np.average(shared, axis=0, weights=weights)
    weighted = centred.T * weights
    return np.linalg.solve(weighted @ centred + RIDGE * np.eye(len(weighted)), weighted @ worth)


def _of_columns(case: Case, samples: int, width: float) -> Array:
    """The kernel is `width` times the root of the number of features."""
    varying = case.schema.varying
    background = case.sample_of_training_rows(BACKGROUND_ROWS)
    # A row's regression takes about as long as this many predictions.
    rows = case.rows(samples * len(varying) / 100)
    # LIME draws each column on its own and without regard to the row, so one sample serves all.
    drawn = np.column_stack(
        [
            case.rng(name).choice(column, samples)
            for name, column in zip(case.schema.names, background.T, strict=True)
        ]
    )
    outputs = case.evaluator.predict(drawn)
    own_outputs = case.evaluator.predict(rows.x)
    bins, own_bins = (_bins(case, background, x)[:, varying] for x in (drawn, rows.x))
    values = np.zeros(rows.x.shape)
    scale = width**2 * len(varying)
    for number, (own, label) in enumerate(zip(own_bins, rows.y, strict=True)):
        shared = np.vstack([np.ones(len(own)), bins == own])
        worth = case.explained_output(np.vstack([own_outputs[number], outputs]), label)
        weights = np.exp((shared.sum(axis=1) - len(own)) / (2 * scale))
        values[number, varying] = _fit(shared, worth, weights)
    return values


def _bins(case: Case, background: Array, x: Array) -> Array:
    bins = np.nan_to_num(x, nan=-1)
    for column, feature in enumerate(case.schema.features):
        if not feature.unordered and len(
            known := background[~np.isnan(background[:, column]), column]
        ):
            quartile = np.searchsorted(np.quantile(known, [0.25, 0.5, 0.75]), x[:, column])
            bins[:, column] = np.where(np.isnan(x[:, column]), -1, quartile)
    return bins
