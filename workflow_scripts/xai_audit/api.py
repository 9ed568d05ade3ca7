"""All that is needed to write an explanation method. docs/my_explainer.md shows how."""

from xai_audit.common.stages import Need
from xai_audit.core.attribution import Curve, Explanation
from xai_audit.image.views import View
from xai_audit.methods.base import Family, method
from xai_audit.methods.case import Case
from xai_audit.methods.word_case import WordCase
from xai_audit.support.arrays import Array

__all__ = ["Array", "Case", "Curve", "Explanation", "Family", "Need", "View", "WordCase", "method"]
