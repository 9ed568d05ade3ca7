"""What the kinds of study share, and the simplest kind."""

from collections import Counter
from functools import cached_property
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, PlainValidator, model_validator

from xai_audit.config.base import HowMany, OneOrMore, Settings, Text, Whole, one_of
from xai_audit.config.catalogue import (
    MethodChoice,
    all_methods,
    all_metrics,
    built_in_methods,
    choose_method,
    choose_method_or_family,
    choose_metric,
)
from xai_audit.config.sources import Delimited, Source
from xai_audit.core.errors import listing
from xai_audit.methods.base import MODEL_ROW_BUDGET, Family, Method, Need
from xai_audit.metrics.base import Metric, Requires


class Report(Settings):
    """A change here writes only the page again."""

    title: Text | None = None
    """Default: the study's name."""
    top_features: Whole = Field(8, ge=1)
    """How many features the first screen shows."""


class Study(Settings):
    kind: str
    metrics: OneOrMore[Annotated[Metric, PlainValidator(choose_metric)]] | None = None
    """Default: all that fit, but for texts none that retrain. Only the jobs that they need run,
    and `[]` only explains."""
    thresholds: dict[str, float] = {}
    """By metric, the worst value that a method may have. `run --check` fails on a miss."""
    top_k: Annotated[Whole, Field(ge=1)] | None = None
    """The k of `feature_agreement` and `rank_agreement`. Default: half the features, at most 10."""
    report: Report = Field(default_factory=Report)
    """The settings of the page."""

    @property
    def sources(self) -> list[Source]:
        raise NotImplementedError

    @property
    def offers(self) -> set[Requires]:
        """What the metrics can count on, or what only the data can rule out."""
        return {Requires.TWO_DATASETS, Requires.TWO_METHODS, Requires.ORDERS}

    @property
    def chosen_metrics(self) -> list[Metric]:
        if self.metrics is None:
            return [metric for metric in all_metrics().values() if metric.requires <= self.offers]
        return list(dict.fromkeys(self.metrics))

    def requires(self, evidence: Requires) -> bool:
        return any(evidence in metric.requires for metric in self.chosen_metrics)

    @model_validator(mode="after")
    def _metrics_fit(self) -> Self:
        for metric in self.chosen_metrics:
            if misfit := metric.misfit(self.offers):
                raise ValueError(misfit)
        for name in self.thresholds:
            if (
                all_metrics()[one_of("metric", name, list(all_metrics()))]
                not in self.chosen_metrics
            ):
                raise ValueError(
                    f"there is a threshold for {name}, which this study does not measure."
                )
        return self


class DelimitedStudy(Delimited, Study):
    data: OneOrMore[Source] = Field(min_length=1)
    """A path, `{url, sha256}` or `{example: name}`; or a list of them, read as one."""

    @property
    def sources(self) -> list[Source]:
        return self.data


class ImportancesStudy(DelimitedStudy):
    """Importances that another tool computed, in the columns `dataset,method,feature,value`.
    A method named `random` counts as a control."""

    kind: Literal["importances"]


class ExplainedStudy(Study):
    """A study in which the workflow runs the methods."""

    default_methods: ClassVar[tuple[str, ...]]

    methods: (
        Annotated[
            OneOrMore[Annotated[MethodChoice | Family, PlainValidator(choose_method_or_family)]],
            Field(min_length=1),
        ]
        | None
    ) = None
    """Names, `"file.py:function"`, `{name: ..., as: label, parameter: value}`, or `{family: ...}`
    for all that fit of `specific`, `masking`, `mutation`, `simplification` or `control`. Default:
    the papers' methods that fit, and the controls."""
    explain_rows: HowMany = None
    """Rows to explain per data set. Default: as many as each method's budget allows. With `all`,
    every held-out row is both explained and used to judge."""
    budget: Whole = Field(MODEL_ROW_BUDGET, ge=1)
    """About how many model rows a method may use per data set. Lower it for a slow model."""
    random_orders: Whole = Field(10, ge=0, le=1000)
    """How many show what chance is, per data set. With 0, no method is tested against chance."""

    @property
    def datasets(self) -> list[str]:
        raise NotImplementedError

    @property
    def allows(self) -> set[Need]:
        """What the methods can count on."""
        raise NotImplementedError

    @cached_property
    def chosen_methods(self) -> list[MethodChoice]:
        usual = [name for name in self.default_methods if not self.misfit(built_in_methods()[name])]
        named = [choice.label for choice in self.methods or [] if isinstance(choice, MethodChoice)]
        chosen = []
        for entry in self.methods or map(choose_method, usual):
            if isinstance(entry, MethodChoice):
                chosen.append(entry)
            else:
                members = [
                    n for n in usual if built_in_methods()[n].family is entry and n not in named
                ]
                chosen += map(choose_method, members)
        if not chosen:
            raise ValueError("no method of those families fits this study.")
        return chosen

    @property
    def untried(self) -> list[str]:
        tried = [choice.method.function for choice in self.chosen_methods]
        fitting = {name: m for name, m in all_methods().items() if not self.misfit(m)}
        return [
            n
            for n, m in fitting.items()
            if m.function not in tried and m.family not in (Family.CONTROL, Family.OWN)
        ]

    @property
    def compares_methods(self) -> bool:
        return sum(not choice.is_control for choice in self.chosen_methods) > 1

    @property
    def offers(self) -> set[Requires]:
        held = {
            Requires.TWO_DATASETS: len(self.datasets) > 1,
            Requires.TWO_METHODS: self.compares_methods,
            Requires.ORDERS: True,
            Requires.REMOVALS: True,
            Requires.REFERENCE: Need.RETRAINING in self.allows,
            Requires.CURVES: Need.RETRAINING in self.allows,
        }
        return {requirement for requirement, holds in held.items() if holds}

    def misfit(self, method: Method) -> str | None:
        if self.kind not in method.kinds:
            return f"fits only these kinds of study: {listing(sorted(method.kinds))}"
        if lacking := method.needs - self.allows:
            return f"needs {listing(sorted(need.value for need in lacking))}"
        return None

    @model_validator(mode="after")
    def _methods_fit(self) -> Self:
        for choice in self.chosen_methods:
            if misfit := self.misfit(choice.method):
                raise ValueError(f"the method {choice.method.name} {misfit}.")
        # Labels name files, and some file systems ignore the case of letters.
        for label, times in Counter(c.label.casefold() for c in self.chosen_methods).items():
            if times > 1:
                raise ValueError(f"{times} methods are called {label}. Tell them apart with `as`.")
        return self
