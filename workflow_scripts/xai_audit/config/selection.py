"""Which methods and metrics a study gets, given what its data and its model allow."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from xai_audit.common.stages import ONE_ROW_FORMS, Need, Outline
from xai_audit.config.catalogue import all_methods, all_metrics, built_in_methods, choose_method
from xai_audit.core.metric import Metric, Requires
from xai_audit.methods.base import Family, Method, MethodChoice
from xai_audit.settings.study import ExplainedStudy, Study
from xai_audit.support.environments import Environment, Extra
from xai_audit.support.errors import InputError, listing, suggestion

FEWEST_PASSES = 2
_OF_MODELS = {Requires.REMOVALS, Requires.ROWS, Requires.GAINS}
_RETRAINED = {Requires.REFERENCE, Requires.CURVES}


@dataclass(frozen=True)
class Selection:
    methods: dict[str, MethodChoice]
    """By their labels."""
    controls: list[str]
    metrics: list[Metric]
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """The usual methods and metrics that do not fit, by the reason."""
    untried: list[str] = field(default_factory=list)
    """What could replace a method that misses a threshold."""

    def requires(self, evidence: Requires) -> bool:
        return any(evidence in metric.requires for metric in self.metrics)

    @property
    def questions(self) -> tuple[str, ...]:
        """Those that the fixed model answers."""
        asked = {"rows": Requires.GAINS, "model": Requires.REMOVALS}
        return tuple(name for name, evidence in asked.items() if self.requires(evidence))

    @property
    def asking(self) -> dict[str, Metric]:
        """The metrics that ask the model themselves."""
        return {metric.name: metric for metric in self.metrics if metric.ask_model}


def select(
    study: Study, outline: Outline, retraining: bool = True, given: Sequence[MethodChoice] = ()
) -> Selection:
    """Without `retraining`, what retrains is left out unless the study names it. `given` methods
    join the study's own."""
    if not isinstance(study, ExplainedStudy):
        several = len(set(outline.given_methods) - {"random"}) > 1
        offers = _offers(outline, several) | {Requires.ORDERS, Requires.SUMMARIES}
        return Selection({}, ["random"], _metrics(study, outline, offers, retraining))
    methods, left_out = _methods(study, outline, retraining, given)
    controls = [label for label, choice in methods.items() if choice.is_control]
    offers = _offers(outline, len(methods) - len(controls) > 1) | _OF_MODELS
    forms = set(outline.forms or [study.kind])
    held = {
        Requires.TABLE: "table" in forms,
        Requires.ORDERS: not outline.has_one_row,
        Requires.SUMMARIES: forms != {"words"},
        Requires.MAPS: forms & ONE_ROW_FORMS,
        Requires.RANDOMISED: forms & ONE_ROW_FORMS and Need.GRADIENTS in outline.allows,
        Requires.MARKS: Need.MARKS in outline.allows,
    }
    offers |= {requirement for requirement, holds in held.items() if holds}
    if Need.RETRAINING in outline.allows:
        offers |= _RETRAINED
    elif study.metrics is None and Requires.ORDERS in offers:
        left_out[_lacking({Need.RETRAINING}, outline)] += ["drop-column", "cumulative_auc"]
    metrics = _metrics(study, outline, offers, retraining and study.retrains_by_default)
    chosen = Selection(methods, controls, metrics, dict(left_out))
    for name in study.require:
        if name not in methods:
            raise InputError(
                f"`require` names {name!r}, which does not run. {suggestion(name, methods)}"
            )
    if getattr(study, "subgroups", None) and "rows" not in chosen.questions:
        raise InputError("`subgroups` needs the metric row_fidelity.")
    tried = [choice.method.function for choice in methods.values()]
    untried = [
        name
        for name, method in (all_methods() if study.thresholds else {}).items()
        if method.function not in tried
        and method.family not in (Family.CONTROL, Family.OWN)
        and not misfit(method, study, outline)
    ]
    return replace(chosen, untried=untried)


def installs(study: Study, given: Sequence[MethodChoice] = ()) -> list[Environment | Extra]:
    """What the config alone shows that the study needs, besides the core."""
    chosen = select(study, study.best_case, given=given).methods.values()
    names = dict.fromkeys(choice.method.environment for choice in chosen)
    return [*study.extras, *(Environment(name) for name in names if name)]


def misfit(method: Method, study: Study, outline: Outline) -> str | None:
    if method.kinds.isdisjoint(outline.forms or [study.kind]):
        return f"fits only these kinds of study: {listing(sorted(method.kinds))}"
    if lacking := method.needs - set(outline.allows):
        return _lacking(lacking, outline)
    if failure := outline.failures.get(method.name):
        return f"failed in a trial on a few rows ({failure})"
    return None


def _lacking(needs: set[Need] | frozenset[Need], outline: Outline) -> str:
    why = "; ".join(sorted(filter(None, (outline.failures.get(n.name.lower()) for n in needs))))
    return f"needs {listing(sorted(need.value for need in needs))}" + (f" ({why})" if why else "")


def _offers(outline: Outline, several_methods: bool) -> set[Requires]:
    held = {Requires.TWO_DATASETS: len(outline.splits) > 1, Requires.TWO_METHODS: several_methods}
    return {requirement for requirement, holds in held.items() if holds}


def _methods(
    study: ExplainedStudy, outline: Outline, retraining: bool, given: Sequence[MethodChoice]
) -> tuple[dict[str, MethodChoice], dict[str, list[str]]]:
    chosen, left_out = list[MethodChoice](), defaultdict[str, list[str]](list)

    def unasked(method: Method) -> bool:
        return not retraining and Need.RETRAINING in method.needs

    for name in study.usual_methods(outline) if study.methods is None else ():
        if reason := misfit(method := built_in_methods()[name], study, outline):
            left_out[reason].append(name)
        elif method.passes > max(outline.passes, FEWEST_PASSES):
            left_out["needs a larger `budget` for this many images"].append(name)
        elif not unasked(method):
            chosen.append(choose_method(name))
    named = [entry.label for entry in study.methods or [] if isinstance(entry, MethodChoice)]
    for entry in study.methods or []:
        if isinstance(entry, Family):
            chosen += [
                choose_method(name)
                for name, method in all_methods().items()
                if method.family is entry
                and method.runs_as_it_is
                and not (name in named or unasked(method) or misfit(method, study, outline))
            ]
        elif reason := misfit(entry.method, study, outline):
            raise InputError(f"the method {entry.method.name} {reason}.")
        else:
            chosen.append(entry)
    if not (chosen := [*chosen, *given]):
        reason = "no method of those families fits this study" if study.methods else "none is named"
        raise InputError(f"methods: {reason}.")
    # Labels name files, and some file systems ignore the case of letters.
    for label, times in Counter(choice.label.casefold() for choice in chosen).items():
        if times > 1:
            raise InputError(f"{times} methods are called {label}. Tell them apart with `as`.")
    return {choice.label: choice for choice in chosen}, left_out


def _metrics(
    study: Study, outline: Outline, offers: set[Requires], retraining: bool
) -> list[Metric]:
    usual = offers if retraining else offers - _RETRAINED
    metrics = [
        metric
        for metric in all_metrics().values()
        if metric.requires <= usual and not metric.ask_model
    ]
    metrics = metrics if study.metrics is None else list(dict.fromkeys(study.metrics))
    for metric in metrics:
        if reason := metric.misfit(offers):
            why = metric.requires & _RETRAINED and outline.failures.get("retraining")
            raise InputError(f"{reason.removesuffix('.')} ({why})." if why else reason)
    for name in study.thresholds:
        if name not in all_metrics():
            raise InputError(f"unknown metric {name!r}. {suggestion(name, all_metrics())}")
        if name.endswith("fidelity") and 0 < (limit := study.thresholds[name]) < 1:
            raise InputError(f"{name} is in percent. For {limit:.0%}, write {100 * limit:g}.")
        if all_metrics()[name] not in metrics:
            raise InputError(f"there is a threshold for {name}, which this study does not measure.")
    return metrics
