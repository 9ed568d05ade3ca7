"""The gradients of a PyTorch module of a table."""

import numpy as np
import torch

from xai_audit.common.scores import explained_output, predicted_class
from xai_audit.networks.gradients import Surface
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError
from xai_audit.table.given.model import GivenModel

BATCH_ROWS = 4096


def surface_of(
    model: GivenModel, x: Array, y: Array, baseline: Array, background: Array
) -> Surface:
    assert model.predictor.tensors is not None
    module, inputs = model.predictor.tensors(x)
    reading = model.reading

    def outputs(batch: torch.Tensor) -> torch.Tensor:
        # A module may work in place.
        answers = module(batch.clone()).reshape(len(batch), -1)
        if reading.scale != "probability":
            return answers
        shares = answers if answers.shape[1] > 1 else torch.cat([1 - answers, answers], dim=1)
        return shares.clamp(min=reading.floor).log()

    return Surface(
        outputs,
        inputs,
        y if model.schema.classes else None,
        inputs.new_tensor(baseline[None]),
        inputs.new_tensor(background),
        inputs.new_tensor(background.std(axis=0)),
        lambda values: values,
        BATCH_ROWS,
    )


def check_gradients(model: GivenModel, x: Array) -> None:
    """On a few rows, they must be those of the very output that the other methods explain."""
    features = model.schema.features
    if np.isnan(x).any() or any(feature.unordered or feature.exact for feature in features):
        raise InputError("the table has levels or missing values, which have no gradient")
    raw = model.predict(x := x[:8])
    surface = surface_of(model, x, y := predicted_class(raw), x[0], x)
    try:
        slopes, found = surface.gradient, surface.ends()[1]
    except RuntimeError as error:
        raise InputError(str(error)) from error
    expected = explained_output(model.schema.task, raw, y)
    if not (slopes.isfinite().all() and slopes.any() and np.allclose(found, expected, 1e-2, 1e-2)):
        raise InputError("its output has no gradient")
