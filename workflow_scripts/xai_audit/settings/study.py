"""What the kinds of study share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, PlainValidator

from xai_audit.common.options import MARGIN, MODEL_ROW_BUDGET
from xai_audit.common.stages import Outline
from xai_audit.settings.base import HowMany, OneOrMore, Seed, Settings, Text, Whole, can_name_a_file
from xai_audit.settings.sources import Delimited, Source, check_readable, path_of
from xai_audit.support.digests import sha256
from xai_audit.support.environments import Extra

# The catalogues lie in a higher layer, and are handed to the validators as their context.
type _Metric = Annotated[Any, PlainValidator(lambda given, info: info.context["metric"](given))]
type _Method = Annotated[Any, PlainValidator(lambda given, info: info.context["method"](given))]


GRADIENT_METHODS = (
    *("saliency", "input_x_gradient", "integrated_gradients", "smoothgrad", "gradient_shap"),
)


class Report(Settings):
    """A change here writes only the page again."""

    title: Text | None = None
    """Default: the study's name."""
    top_features: Whole = Field(8, ge=1)
    """How many features the first screen shows."""


class Study(Settings):
    prepared_by: ClassVar[tuple[str, ...]]
    trained_by: ClassVar[tuple[str, ...]] = ()
    """The settings that the kind's `prepare` reads, and those that its `fit` and `train` read."""

    kind: str
    seed: Seed = 0
    """For this study alone. Default: the seed at the top level."""
    metrics: OneOrMore[_Metric] | None = None
    """Default: all that fit, but none that ask the model further, and for texts none that
    retrain. Only the jobs that they need run, and `[]` only explains."""
    thresholds: dict[str, float] = {}
    """By metric, the worst value that a method may have. `run --check` fails on a miss."""
    top_k: Annotated[Whole, Field(ge=1)] | None = None
    """The k of `feature_agreement` and `rank_agreement`. Default: half the features, at most 10."""
    report: Report = Field(default_factory=Report)
    """The settings of the page."""

    @property
    def sources(self) -> list[Source]:
        """Those of the data."""
        raise NotImplementedError

    @property
    def model_files(self) -> list[Path]:
        """Those that the config names. The model's code may read more."""
        return []

    @property
    def hub_model(self) -> str | None:
        """The name of a network that is fetched, unless it is a folder."""
        return None

    @property
    def extras(self) -> tuple[Extra, ...]:
        return ()

    @property
    def heavy_imports(self) -> tuple[str, ...]:
        """What most of its jobs would each spend seconds on."""
        return ()

    @property
    def used_defaults(self) -> list[str]:
        """The settings that its record states, even if they were left at their defaults."""
        return ["kind", "seed"]

    @property
    def best_case(self) -> Outline:
        """The most that the data and the model could turn out to allow."""
        raise NotImplementedError

    @property
    def is_foreseeable(self) -> bool:
        """Whether the config alone shows that the best case holds."""
        return False

    def check_files(self, memory_mb: float | None = None) -> None:
        """Refuse what can be seen quickly, without loading a model or fetching anything."""
        for source in self.sources:
            if isinstance(source, str):
                check_readable(path_of(source))

    def only(self, settings: Iterable[str]) -> Self:
        """A copy in which reading any other setting is an error, and never a stale result."""
        kept = {name: getattr(self, name) for name in ("kind", "seed", *settings)}
        narrow = self.model_copy()
        vars(narrow).clear()
        vars(narrow).update(kept)
        narrow.model_fields_set.intersection_update(kept)
        return narrow


class DelimitedStudy(Delimited, Study):
    data: OneOrMore[Source] = Field(min_length=1)
    """A path, `{url, sha256}` or `{example: name}`; or a list of them, read as one."""

    @property
    def sources(self) -> list[Source]:
        return self.data


class ExplainedStudy(Study):
    """A study in which the workflow runs the methods."""

    default_methods: ClassVar[tuple[str, ...]]
    retrains_by_default: ClassVar[bool] = True

    methods: OneOrMore[_Method] | None = None
    """Names, `"file.py:function"`, `{name: ..., as: label, parameter: value}`, or `{family: ...}`
    for all that fit of `specific`, `masking`, `mutation`, `simplification` or `control`. Default:
    the papers' methods that fit, LIME, a network's gradient methods, and the controls."""
    explain_rows: HowMany = None
    """Rows to explain per data set. Default: as many as each method's budget allows. With `all`,
    every held-out row is both explained and used to judge."""
    budget: Whole = Field(MODEL_ROW_BUDGET, ge=1)
    """About how many model rows a method may use per data set. Lower it for a slow model. Unless
    it is set, up to five data sets of a table share it once a method has explained 500 rows."""
    judge_rows: Annotated[Whole, Field(ge=2)] | None = None
    """Rows per data set on which fidelity is measured. Every method then explains at least as many.
    Default: 400, or fewer where a method's budget ends sooner."""
    random_orders: Annotated[Whole, Field(ge=0, le=1000)] | None = None
    """How many show what chance is, per data set. Default: 10 on the model question and 3 on the
    task question, or more for a few data sets. With 0, the task question names only a leader."""
    margin: float = Field(MARGIN, gt=0, le=100)
    """The points of fidelity that count as a real difference between two methods."""
    require: OneOrMore[Text] = []
    """Methods that must win for `run --check` to pass. Only these are held to `thresholds`."""

    @property
    def used_defaults(self) -> list[str]:
        return [*super().used_defaults, "budget", "margin"]

    def usual_methods(self, outline: Outline) -> Sequence[str]:
        return self.default_methods

    @cached_property
    def halved(self) -> bool:
        """Whether other rows judge than are explained."""
        return self.explain_rows != "all"


def one_shard_each(splits: list[str]) -> dict[str, list[list[str]]]:
    """Under the data set's own name, if that can name a file."""
    alike = Counter(map(str.casefold, splits))

    def safe(name: str) -> str:
        usable = can_name_a_file(name) and alike[name.casefold()] == 1
        return name if usable else sha256(name)[:12]

    return {safe(name): [[name]] for name in splits}
