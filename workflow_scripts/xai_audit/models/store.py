"""From a job's settings and files to learners and models."""

import importlib
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xai_audit.core.files import load
from xai_audit.core.types import Array, Model
from xai_audit.models.learner import Learner


@dataclass(frozen=True)
class StoredModel:
    content: Array
    """The bytes of the model in XGBoost's own format."""

    @classmethod
    def of(cls, model: Model) -> "StoredModel":
        from xai_audit.models.boosted.model import BoostedModel

        assert isinstance(model, BoostedModel)
        return cls(model.to_bytes())

    def open(self) -> Model:
        _import_xgboost_alone()
        from xai_audit.models.boosted.model import BoostedModel

        return BoostedModel.from_bytes(self.content)


def models_in(paths: Iterable[Path]) -> dict[str, StoredModel]:
    """By the name of their data set."""
    return {name: model for path in paths for name, model in load(path).items()}


def learner_for(settings: dict[str, Any]) -> Learner:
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
