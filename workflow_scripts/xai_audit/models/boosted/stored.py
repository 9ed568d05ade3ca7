"""A booster as jobs pass it on. XGBoost is imported only when one is opened."""

import importlib
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from xai_audit.core.model import Model
from xai_audit.core.types import Array

if TYPE_CHECKING:
    from xai_audit.models.boosted.learner import BoostedLearner
    from xai_audit.models.boosted.model import BoostedModel


@dataclass(frozen=True)
class StoredModel:
    content: Array
    """The bytes of the model in XGBoost's own format."""
    given: bool = False
    rows_seen: int | None = None

    @classmethod
    def of(cls, model: Model) -> Self:
        from xai_audit.models.boosted.model import BoostedModel

        assert isinstance(model, BoostedModel)
        return cls(model.to_bytes(), model.given, model.rows_seen)

    def open(self) -> BoostedModel:
        _import_xgboost_alone()
        from xai_audit.models.boosted.model import BoostedModel

        model = BoostedModel.from_bytes(self.content)
        model.given, model.rows_seen = self.given, self.rows_seen
        return model


def learner_for(settings: dict[str, Any], model: Model | None = None) -> BoostedLearner:
    _import_xgboost_alone()
    from xai_audit.models.boosted.learner import BoostedLearner

    return BoostedLearner(**settings)


def _import_xgboost_alone() -> None:
    """Spare the job a second: XGBoost imports scikit-learn, if it can, only for XGBClassifier and
    its kin, which the models that the workflow trains do not use."""
    if "xgboost" in sys.modules or "sklearn" in sys.modules:
        return
    sys.modules["sklearn"] = None  # type: ignore[assignment]
    try:
        importlib.import_module("xgboost")
    finally:
        del sys.modules["sklearn"]
