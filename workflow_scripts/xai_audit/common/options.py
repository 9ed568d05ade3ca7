"""The settings of the stages that all kinds share. A stage can read no others, so it runs again
exactly when one of these changes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Literal, Self

from xai_audit.core.metric import Metric

MODEL_ROW_BUDGET = 2_000_000
JUDGED_ROWS = 400
MARGIN = 5

type Limit = int | Literal["all"] | None


@dataclass(frozen=True)
class Options:
    seed: int = 0

    @classmethod
    def of(cls, study: object) -> Self:
        """The default stands where a kind of study has no such setting."""
        return cls(
            **{f.name: getattr(study, f.name) for f in fields(cls) if hasattr(study, f.name)}
        )


@dataclass(frozen=True)
class AskingOptions(Options):
    toward: str | None = None
    budget: int = MODEL_ROW_BUDGET
    explain_rows: Limit = None
    judge_rows: int | None = None

    @property
    def most_judged(self) -> int:
        return self.judge_rows or JUDGED_ROWS


@dataclass(frozen=True)
class ExplainOptions(AskingOptions):
    score: str | None = None
    background_rows: int | None = None
    sharing: int = 1
    """How many data sets share one budget, as long as that leaves them enough rows."""
    signed: bool = False
    """Whether the method's values are known to have a direction, which a few rows may not show."""


@dataclass(frozen=True)
class JudgeOptions(AskingOptions):
    random_orders: int | None = None
    steps: int | None = None
    judge_images: int | None = None
    questions: tuple[str, ...] = ("rows", "model")


@dataclass(frozen=True)
class RetrainOptions(Options):
    score: str | None = None
    retrain_rows: Limit = "all"


@dataclass(frozen=True)
class DropColumnOptions(RetrainOptions):
    retrain_features: Limit = "all"


@dataclass(frozen=True)
class CumulativeOptions(RetrainOptions):
    random_orders: int | None = None


@dataclass(frozen=True)
class Criteria:
    """What `evaluate` measures and decides by."""

    metrics: Sequence[Metric]
    seed: int = 0
    controls: Sequence[str] = ()
    top_k: int | None = None
    thresholds: dict[str, float] = field(default_factory=dict)
    own_model: Sequence[str] = ()
    """The methods that explain another model than the audited one."""
    untried: Sequence[str] = ()
    margin: float = MARGIN
    require: Sequence[str] = ()
