"""From what the stages found to a study's evidence."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from xai_audit.common.options import JUDGED_ROWS, Criteria
from xai_audit.common.results import Judged, Quality, Reference, RowScores, Subgroup
from xai_audit.core.attribution import Attribution, by_method
from xai_audit.metrics._mapped import Mapped
from xai_audit.metrics._pooled import Pooled
from xai_audit.metrics.base import Curves, Evidence, Sampling
from xai_audit.support.errors import count


@dataclass(frozen=True)
class Measured:
    """All that the stages before the metrics give, over all shards."""

    attributions: list[Attribution]
    qualities: list[Quality] = field(default_factory=list)
    removals: list[Judged | RowScores] = field(default_factory=list)
    retrained: list[Judged | RowScores] = field(default_factory=list)
    reference: list[Reference] = field(default_factory=list)
    randomised: list[Judged] = field(default_factory=list)
    asked: list[RowScores] = field(default_factory=list)
    subgroups: list[Subgroup] = field(default_factory=list)


def gather(features: list[str], measured: Measured, criteria: Criteria) -> Evidence:
    attributions = [one.first_rows(JUDGED_ROWS) for one in measured.attributions]
    splits = list(dict.fromkeys(attribution.split for attribution in attributions))
    importances = {}
    for method, own in by_method(attributions).items():
        found = {a.split: [a.change] if a.seen else a.explanation.importance for a in own}
        importances[method] = np.array([found[name] for name in splits])
    controls = [method for method in importances if method in criteria.controls]
    evidence = Evidence(splits, features, importances, controls, criteria.seed, criteria.top_k)
    evidence = replace(evidence, maps=Mapped.of(attributions) if attributions[0].seen else None)
    reference = {one.split: one.values for one in measured.reference}
    randomised = _curves(measured.randomised, evidence, Sampling.DATASETS)
    return replace(
        evidence,
        score=measured.qualities[0].score if measured.qualities else None,
        reference=np.array([reference[name] for name in splits]) if reference else None,
        reference_note=measured.reference[0].note if reference else "",
        retrained=_curves(measured.retrained, evidence, Sampling.RETRAINED),
        removals=_curves(measured.removals, evidence, Sampling.DATASETS),
        randomised=randomised.methods if randomised else {},
        by_row=_by_row(measured, evidence, criteria.own_model),
        signed={
            method: own
            for method, own in by_method(attributions).items()
            if all(one.signed_rows is not None for one in own)
        },
    )


def _by_row(measured: Measured, evidence: Evidence, own_model: Sequence[str]) -> dict[str, Pooled]:
    parts = defaultdict(list)
    for found in (*measured.removals, *measured.retrained, *measured.asked):
        if isinstance(found, RowScores):
            parts[found.name].append(found)
    pooled = {name: Pooled.of(some, evidence.splits) for name, some in parts.items()}
    of_this_model = [method for method in evidence.real if method not in own_model]
    rivals = {"rows": of_this_model, "model": of_this_model, "task": evidence.real}
    pooled |= {name: pooled[name].as_gains(rivals[name]) for name in rivals if name in pooled}
    if "rows" in pooled and not evidence.features:
        # Words and pixels have no overall order, so these two are one question.
        pooled["model"] = pooled["rows"]
    return pooled


def _curves(found: Sequence[object], evidence: Evidence, sampling: Sampling) -> Curves | None:
    if not (judged := [one for one in found if isinstance(one, Judged)]):
        return None
    first, by_name = judged[0], {one.split: one for one in judged}
    blank = replace(
        first,
        methods={m: c * np.nan for m, c in first.methods.items()},
        chance=first.chance * np.nan,
    )
    every = [by_name.get(name, blank) for name in evidence.splits]
    rows, orders = np.mean([one.rows for one in judged]), min(len(j.chance) for j in judged)
    sample = f"On about {rows:,.0f} rows and {count(orders, 'random order')} per data set"
    if evidence.unit == "text":
        sample = "On all explained texts. A removed word is absent, and then masked or replaced"
    elif evidence.maps:
        sample = (
            f"On {len(judged):,} of the explained images, at {count(len(first.steps), 'area')}. "
            "Removed pixels are imputed by ROAD"
        )
    return Curves(
        first.steps,
        sampling,
        {
            method: np.array([one.methods[method] for one in every])
            for method in evidence.importances
            if method in first.methods
        },
        np.array([one.chance[:orders] for one in every]) if orders else None,
        f"{sample}. {first.note}".strip(),
        float(np.mean([one.whole for one in judged])),
    )
