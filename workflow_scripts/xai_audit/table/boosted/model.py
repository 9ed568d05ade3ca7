"""The adapter for an XGBoost booster."""

from functools import cached_property
from typing import TYPE_CHECKING

from xai_audit.table.trees.conversions import Conversions
from xai_audit.table.trees.forest import Forest
from xai_audit.table.trees.model import ForestModel

if TYPE_CHECKING:
    import xgboost


class BoostedModel(ForestModel):
    """Its copy of the trees gives XGBoost's very numbers. So it needs XGBoost, which takes over a
    second to import, only to be trained further."""

    def __init__(self, booster: xgboost.Booster, conversions: Conversions | None = None) -> None:
        super().__init__(Forest.of_xgboost(booster), conversions or {})
        self.content = bytes(booster.save_raw())

    @cached_property
    def booster(self) -> xgboost.Booster:
        import xgboost

        return xgboost.Booster({"nthread": 1}, model_file=bytearray(self.content))
