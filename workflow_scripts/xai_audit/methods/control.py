"""The controls that any real method should beat."""

import numpy as np

from xai_audit.core.attribution import Explanation
from xai_audit.image.views import View, smooth_noise
from xai_audit.methods.base import Family, method
from xai_audit.methods.case import Case
from xai_audit.support.arrays import Array


@method(Family.CONTROL, kinds=["table", "ranking", "text", "words", "image"], passes=0)
def random(case: Case | View) -> Explanation | Array:
    """A fresh random order for each data set, or a smooth random map for each image."""
    if isinstance(case, View):
        return smooth_noise(case.shape, case.rng)
    return Explanation(case.rng().random(len(case.schema.features)))


@method(Family.CONTROL, kinds=["image"], passes=0)
def centre_blob(view: View) -> Array:
    """The same round blob in the middle of every image, where photographers put their subject."""
    rows, columns = (np.linspace(-1, 1, size) ** 2 for size in view.shape)
    return np.exp(-2 * (rows[:, None] + columns))


@method(Family.CONTROL, kinds=["image"], passes=0)
def edges(view: View) -> Array:
    """How steeply the brightness changes, which takes no model."""
    return np.hypot(*np.gradient(view.pixels.mean(axis=0)))
