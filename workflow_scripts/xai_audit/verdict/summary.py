"""A study's evidence with its measures and its verdict: all that the report is made from."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from xai_audit.common.options import Criteria
from xai_audit.common.results import Overview, Quality
from xai_audit.core.attribution import Attribution
from xai_audit.core.metric import Requires
from xai_audit.metrics.base import Evidence, Measure
from xai_audit.metrics.distances import stability
from xai_audit.metrics.reference import self_agreement
from xai_audit.verdict.answers import Answer, Status, answer
from xai_audit.verdict.clones import find_clones, says_nothing
from xai_audit.verdict.disputes import Dispute, disputes
from xai_audit.verdict.evidence import Measured, gather
from xai_audit.verdict.intervals import Estimate, estimate
from xai_audit.verdict.leaders import Vote, vote
from xai_audit.verdict.thresholds import Miss, missed


@dataclass(frozen=True)
class Verdict:
    model: Answer | None
    """Does the method find what this model uses?"""
    task: Answer | None
    """Does removing its top features hurt a retrained model?"""
    clones: list[list[str]]
    """The first of a group stands for it."""

    @property
    def answers(self) -> dict[str, Answer]:
        return {
            name: found for name, found in (("model", self.model), ("task", self.task)) if found
        }


@dataclass(frozen=True)
class Summary:
    overview: Overview
    attributions: list[Attribution]
    evidence: Evidence
    qualities: list[Quality]
    measures: dict[str, Measure]
    estimates: dict[str, dict[str, Estimate]]
    """By measure and method."""
    verdict: Verdict
    distinct: list[str]
    """The methods without the controls, and without the clones that another stands for."""
    vote: Vote
    disputes: list[Dispute]
    ceiling: float
    """The reference's agreement with itself across data sets."""
    thresholds: dict[str, float]
    misses: list[Miss]


def summarise(overview: Overview, measured: Measured, criteria: Criteria) -> Summary:
    """A default metric that the data rules out is left out."""
    evidence = gather(overview.features, measured, criteria)
    costs = Counter[str]()
    for attribution in measured.attributions:
        costs[attribution.method] += attribution.effort.model_rows
    fitting = [metric for metric in criteria.metrics if not metric.misfit(evidence.offers)]
    measures = {m.name: m for metric in fitting for m in metric.function(evidence)}
    estimates = {
        name: {method: estimate(values, m.sampling) for method, values in m.values.items()}
        for name, m in measures.items()
    }
    verdict = decide(evidence, measures, costs, criteria.own_model)
    repeats = {clone for group in verdict.clones for clone in group[1:]}
    distinct = [m for m in evidence.real or evidence.importances if m not in repeats]
    attributions = [attribution.in_brief() for attribution in measured.attributions]
    return Summary(
        overview,
        attributions,
        evidence,
        measured.qualities,
        measures,
        estimates,
        verdict,
        distinct,
        vote(evidence, verdict.answers, distinct),
        disputes((a for a in attributions if a.method not in repeats), evidence.features),
        np.nan if evidence.reference is None else self_agreement(evidence.reference),
        criteria.thresholds,
        missed(criteria.thresholds, measures, estimates, evidence.real, criteria.untried),
    )


def decide(
    evidence: Evidence,
    measures: Mapping[str, Measure],
    costs: Mapping[str, float],
    own_model: Sequence[str],
) -> Verdict:
    def cost(method: str) -> tuple[bool, float]:
        return method in own_model, costs.get(method, 0)

    preferred = sorted(evidence.importances, key=cost)
    if Requires.TWO_DATASETS in evidence.offers:
        distances = (measures.get("stability") or stability.function(evidence)[0]).values
        preferred.sort(key=lambda method: round(estimate(distances[method]).value, 9))
    clones = [sorted(group, key=cost) for group in find_clones(evidence)]
    barred = dict.fromkeys((clone for group in clones for clone in group[1:]), Status.CLONE)
    barred |= dict.fromkeys(says_nothing(evidence), Status.EMPTY)
    barred |= dict.fromkeys(evidence.controls, Status.CONTROL)
    elsewhere = dict.fromkeys(own_model, Status.OTHER_MODEL)
    model = faithfulness(measures)
    task = measures.get("cumulative_auc")
    return Verdict(
        answer(model, barred | elsewhere, preferred, evidence.seed) if model else None,
        answer(task, barred, preferred, evidence.seed) if task else None,
        clones,
    )


def faithfulness(measures: Mapping[str, Measure]) -> Measure | None:
    """Deletion less insertion, or the one of them that the study has."""
    deletion = measures.get("deletion_auc")
    insertion = measures.get("insertion_auc")
    if not deletion or not insertion:
        return deletion or insertion
    values = {method: some - insertion.values[method] for method, some in deletion.values.items()}
    chance = None if deletion.chance is None else deletion.chance - insertion.chance
    return Measure("deletion_auc - insertion_auc", "higher", deletion.sampling, values, chance)
