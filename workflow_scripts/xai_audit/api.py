"""All that is needed to write an explanation method. docs/my_explainer.md shows how."""

from xai_audit.core.images import View
from xai_audit.core.results import Curve, Explanation
from xai_audit.core.types import Array
from xai_audit.methods.base import Case, Family, Need, method

__all__ = ["Array", "Case", "Curve", "Explanation", "Family", "Need", "View", "method"]
