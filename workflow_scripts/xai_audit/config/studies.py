"""What the kinds of study share, and the simplest kind."""

from collections import Counter
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, PlainValidator, model_validator

from xai_audit.config.base import OneOrMore, Settings
from xai_audit.config.catalogue import (
    MethodChoice,
    all_methods,
    all_metrics,
    choose_method,
    choose_metric,
)
from xai_audit.config.sources import Delimited, Source
from xai_audit.core.errors import listing
from xai_audit.methods.base import Method, Need
from xai_audit.metrics.base import Metric, Requires


def _rows_to_explain(given: Any) -> Any:
    if given not in ("all", None) and not (type(given) is int and given > 0):
        raise ValueError(f"should be a whole number above 0, or `all`, but is {given!r}.")
    return given


class Study(Settings):
    kind: str
    metrics: OneOrMore[Annotated[Metric, PlainValidator(choose_metric)]] | None = None
    """Default: all that fit, but for texts none that retrain. Only the jobs that they need run,
    and `[]` only explains."""

    @property
    def sources(self) -> list[Source]:
        raise NotImplementedError

    @property
    def offers(self) -> set[Requires]:
        """What the metrics can count on, or what only the data can rule out."""
        return {Requires.TWO_DATASETS, Requires.TWO_METHODS}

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
            OneOrMore[Annotated[MethodChoice, PlainValidator(choose_method)]], Field(min_length=1)
        ]
        | None
    ) = None
    """Names, or `{name: ..., as: label, parameter: value}`. Default: the papers' methods that fit,
    and the `random` control."""
    explain_rows: Annotated[int | Literal["all"] | None, PlainValidator(_rows_to_explain)] = None
    """Rows to explain per data set. Default: as many as each method's budget allows. With `all`,
    every held-out row is both explained and used to judge."""

    @property
    def datasets(self) -> list[str]:
        raise NotImplementedError

    @property
    def allows(self) -> set[Need]:
        """What the methods can count on."""
        raise NotImplementedError

    @property
    def chosen_methods(self) -> list[MethodChoice]:
        if self.methods is not None:
            return self.methods
        fitting = [name for name in self.default_methods if not self._misfit(all_methods()[name])]
        return [choose_method(name) for name in fitting]

    @property
    def offers(self) -> set[Requires]:
        held = {
            Requires.TWO_DATASETS: len(self.datasets) > 1,
            Requires.TWO_METHODS: sum(not choice.is_control for choice in self.chosen_methods) > 1,
            Requires.REFERENCE: Need.RETRAINING in self.allows,
            Requires.CURVES: Need.RETRAINING in self.allows,
        }
        return {requirement for requirement, holds in held.items() if holds}

    def _misfit(self, method: Method) -> str | None:
        if self.kind not in method.kinds:
            return f"fits only these kinds of study: {listing(sorted(method.kinds))}"
        if lacking := method.needs - self.allows:
            return f"needs {listing(sorted(need.value for need in lacking))}"
        return None

    @model_validator(mode="after")
    def _methods_fit(self) -> Self:
        for choice in self.chosen_methods:
            if misfit := self._misfit(choice.method):
                raise ValueError(f"the method {choice.method.name} {misfit}.")
        # Labels name files, and some file systems ignore the case of letters.
        for label, times in Counter(c.label.casefold() for c in self.chosen_methods).items():
            if times > 1:
                raise ValueError(f"{times} methods are called {label}. Tell them apart with `as`.")
        return self
