"""DeYoung and others' measures of a row's top features (arXiv 1911.03429)."""

import numpy as np

from xai_audit.metrics._claim import Claim, asking_metric
from xai_audit.support.arrays import Array

PERCENTS = np.array([1, 5, 10, 20, 50])


@asking_metric("higher")
def comprehensiveness(claim: Claim) -> Array:
    """The drop in the predicted class's probability, or in the predicted value, without a row's
    top 1, 5, 10, 20 and 50% of features."""
    return _drop(claim, keep_top=False)


@asking_metric("lower")
def sufficiency(claim: Claim) -> Array:
    """The same drop with only those features."""
    return _drop(claim, keep_top=True)


def _drop(claim: Claim, keep_top: bool) -> Array:
    from scipy.special import expit

    masker, before = claim.trial.masker, claim.trial.before[:, None]
    task = masker.split.schema.task
    # Of two classes, values are about the second, whichever is predicted.
    sign = np.where(before > 0, 1, -1) if task == "binary" else 1

    def read(outputs: Array) -> Array:
        return outputs if task == "regression" else expit(sign * outputs)

    sizes = -(-PERCENTS * masker.width // 100)
    top = masker.places(sign * claim.values) < sizes[:, None, None]
    return read(before)[:, 0] - claim.outputs_without(top ^ keep_top, read).mean(axis=0)
