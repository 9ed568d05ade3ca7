"""Class activation maps, by the formulas of pytorch-grad-cam. All come from one pass."""

import numpy as np

from xai_audit.common.stages import Need
from xai_audit.image.views import View
from xai_audit.methods.base import Family, method
from xai_audit.support.arrays import Array

_cam = method(Family.SPECIFIC, kinds=["image"], needs=[Need.LAYER])
_PLACES = (1, 2)


@_cam
def grad_cam(view: View) -> Array:
    """The layer's channels, each weighted by its mean gradient."""
    return _weighted(view, view.gradients.mean(axis=_PLACES))


@_cam
def eigen_cam(view: View) -> Array:
    """The first principal component of the layer's activations. It ignores the class."""
    cells = view.activations.reshape(len(view.activations), -1).T.astype(np.float64)
    centred = cells - cells.mean(axis=0)
    # The smaller Gram matrix gives the component hundreds of times sooner than a full SVD.
    if len(centred) <= centred.shape[1]:
        spreads, directions = np.linalg.eigh(centred @ centred.T)
        component = directions[:, -1] * np.sqrt(max(spreads[-1], 0))
    else:
        component = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
    # Its sign is arbitrary, so it is made to rise where the layer is most active.
    sign = -1 if component @ np.linalg.norm(cells, axis=1) < 0 else 1
    return sign * component.reshape(view.shape)


@_cam
def grad_cam_plus_plus(view: View) -> Array:
    """The channels, each weighted by its positive gradients with second-order coefficients."""
    gradients = view.gradients
    totals = view.activations.sum(axis=_PLACES, keepdims=True)
    squares = gradients**2
    coefficients = squares / (2 * squares + totals * (squares * gradients) + 1e-6)
    return _weighted(view, np.where(gradients > 0, gradients * coefficients, 0).sum(axis=_PLACES))


@_cam
def grad_cam_elementwise(view: View) -> Array:
    """The sum over channels of the positive products of activation and gradient."""
    return np.maximum(view.gradients * view.activations, 0).sum(axis=0)


@_cam
def xgrad_cam(view: View) -> Array:
    """The channels, each weighted by its gradients averaged by its own activations."""
    totals = view.activations.sum(axis=_PLACES, keepdims=True)
    return _weighted(view, (view.gradients * view.activations / (totals + 1e-7)).sum(axis=_PLACES))


@_cam
def hires_cam(view: View) -> Array:
    """The sum over channels of activation times gradient."""
    return (view.gradients * view.activations).sum(axis=0)


def _weighted(view: View, weights: Array) -> Array:
    return np.einsum("c,chw->hw", weights, view.activations)
