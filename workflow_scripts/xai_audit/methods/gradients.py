"""The gradient methods, for columns, words and pixels alike. Captum takes the gradients."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated

import numpy as np
from annotated_types import Ge, Interval

from xai_audit.common.stages import Need
from xai_audit.core.attribution import Explanation
from xai_audit.methods.base import Family, method
from xai_audit.methods.case import Case

if TYPE_CHECKING:
    from xai_audit.networks.gradients import Surface

type Count = Annotated[int, Interval(ge=2, le=10_000)]

STEPS, SAMPLES = 32, 16
# A pass there and back, in passes forward.
BOTH_WAYS = 2

_gradient_method = partial(
    method,
    Family.SPECIFIC,
    ["table", "words", "image"],
    [Need.GRADIENTS],
    by_column=True,
    takes_view=False,
)


@_gradient_method(passes=BOTH_WAYS)
def saliency(case: Case) -> Explanation:
    """The size of the gradient, which tells no direction."""
    surface = _surface(case, 1)
    return Explanation.from_rows(surface.by_feature(surface.gradient.abs()), signed=False)


@_gradient_method(passes=BOTH_WAYS)
def input_x_gradient(case: Case) -> Explanation:
    """The input times the gradient."""
    surface = _surface(case, 1)
    return Explanation.from_rows(surface.by_feature(surface.inputs * surface.gradient))


@_gradient_method(passes=BOTH_WAYS * STEPS)
def integrated_gradients(case: Case, *, steps: Count = STEPS) -> Explanation:
    """The gradient, integrated along the straight path from a baseline to the input."""
    surface = _surface(case, steps)
    values, (start, end) = surface.by_feature(surface.integrated(steps)), surface.ends()
    gap = np.abs(values.reshape(len(values), -1).sum(axis=1) - (end - start)).mean()
    figures = {"Mean distance of a row's values from adding up": float(gap)}
    return Explanation.from_rows(values, base=start, figures=figures)


@_gradient_method(passes=BOTH_WAYS * SAMPLES)
def smoothgrad(
    case: Case, *, samples: Count = SAMPLES, noise: Annotated[float, Ge(0)] = 0.5
) -> Explanation:
    """The mean size of the gradient over noisy copies of the input. `noise` is in standard
    deviations of the input."""
    surface, rng = _surface(case, samples), case.rng()
    total = 0 * surface.inputs
    for count in _rounds(surface, samples):
        draws = rng.standard_normal((count, *surface.inputs.shape), np.float32)
        points = surface.inputs + noise * surface.spread * surface.tensor(draws)
        total += surface.gradients(points).abs().sum(dim=0)
    return Explanation.from_rows(surface.by_feature(total / samples), signed=False)


@_gradient_method(passes=BOTH_WAYS * SAMPLES)
def gradient_shap(case: Case, *, samples: Count = SAMPLES) -> Explanation:
    """The mean, over drawn baselines, of the input's distance from one times the gradient at a
    random point between them."""
    surface, rng = _surface(case, samples), case.rng()
    rows, total = len(surface.inputs), 0 * surface.inputs
    for count in _rounds(surface, samples):
        baselines = surface.background[rng.integers(len(surface.background), size=(count, rows))]
        along = surface.tensor(rng.random((count, rows, *[1] * (surface.inputs.ndim - 1))))
        distance = surface.inputs - baselines
        total += (distance * surface.gradients(baselines + along * distance)).sum(dim=0)
    return Explanation.from_rows(surface.by_feature(total / samples))


def _surface(case: Case, points: int) -> Surface:
    rows = case.rows(BOTH_WAYS * points)
    case.evaluator.count(BOTH_WAYS * points * len(rows))
    return case.masker.surface(rows)


def _rounds(surface: Surface, samples: int) -> Iterator[int]:
    """How many samples are drawn at a time, so that they fit the memory."""
    step = max(1, 4_000_000 // surface.inputs.numel())
    return (min(step, samples - done) for done in range(0, samples, step))
