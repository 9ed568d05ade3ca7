"""The control that any real method should beat."""

from xai_audit.core.types import Explanation
from xai_audit.methods.base import Case, Family, method


@method(Family.CONTROL, kinds=["table", "ranking", "text"])
def random(case: Case) -> Explanation:
    """A fresh random order for each data set."""
    return Explanation(case.rng().random(len(case.schema.features)))
