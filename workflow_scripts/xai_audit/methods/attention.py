"""What a transformer's pooled token attends to. Neither method knows the class."""

from functools import reduce

import numpy as np

from xai_audit.common.stages import Need
from xai_audit.core.attribution import Explanation
from xai_audit.image.masker import PixelMasker
from xai_audit.methods.base import Family, method
from xai_audit.methods.case import Case
from xai_audit.support.arrays import Array
from xai_audit.text.words.masker import WordMasker

_attention_method = method(Family.SPECIFIC, ["words", "image"], [Need.ATTENTION], takes_view=False)


@_attention_method
def attention(case: Case) -> Explanation:
    """The last layer's attention from the pooled token, averaged over heads."""
    masker = _attending(case)
    return Explanation(masker.attended(masker.attention[-1]))


@_attention_method
def attention_rollout(case: Case) -> Explanation:
    """The product of all layers' attention, each with the identity added."""
    masker = _attending(case)
    layers = (masker.attention + np.eye(masker.attention.shape[1])) / 2
    rolled: Array = reduce(lambda below, layer: layer @ below, layers)
    return Explanation(masker.attended(rolled))


def _attending(case: Case) -> PixelMasker | WordMasker:
    assert isinstance(case.masker, PixelMasker | WordMasker)
    case.evaluator.count(1)
    return case.masker
