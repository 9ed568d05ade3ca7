"""A study's evidence with its measures and its verdict: all that the report is made from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from xai_audit.common.options import Criteria
from xai_audit.common.results import Overview, Quality
from xai_audit.core.attribution import Attribution, by_method
from xai_audit.metrics.base import Evidence, Measure
from xai_audit.metrics.reference import self_agreement
from xai_audit.support.errors import in_prose
from xai_audit.verdict.answers import Answer, Status, answer
from xai_audit.verdict.clones import find_clones, says_nothing
from xai_audit.verdict.disputes import Dispute, disputes
from xai_audit.verdict.evidence import Measured, gather
from xai_audit.verdict.gate import failures
from xai_audit.verdict.intervals import Estimate, estimates_of
from xai_audit.verdict.leaders import Vote, vote
from xai_audit.verdict.subgroups import Level, levels_of
from xai_audit.verdict.thresholds import Miss, missed

QUESTIONS = {"rows": "row_fidelity", "model": "fidelity", "task": "cumulative_auc"}
PREVIEW_ROWS = 50
UNMOVED_MAP = 0.8


@dataclass(frozen=True)
class Verdict:
    answers: dict[str, Answer]
    """Of the questions that were asked."""
    clones: dict[str, list[list[str]]]
    """By question. The first of a group stands for it."""
    caveats: dict[str, str]
    """By method, a few words that stand beside its name."""
    suspects: dict[str, str]
    """Methods whose maps stay the same when the model changes, with what was shuffled."""

    def clone_of(self, question: str, method: str) -> str | None:
        return next((group[0] for group in self.clones[question] if method in group[1:]), None)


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
    levels: list[Level]
    """Those of the subgroups."""
    required: Sequence[str]
    failures: list[str]
    """Why `--check` fails."""

    @property
    def explainer(self) -> str | None:
        """The method that gives the reasons."""
        answer = self.verdict.answers.get("rows")
        return (answer.recommended or answer.leader) if answer else None


def summarise(overview: Overview, measured: Measured, criteria: Criteria) -> Summary:
    """A default metric that the data rules out is left out."""
    evidence = gather(overview.features, measured, criteria)
    fitting = [metric for metric in criteria.metrics if not metric.misfit(evidence.offers)]
    measures = {m.name: m for metric in fitting for m in metric.function(evidence)}
    estimates = {name: estimates_of(measure) for name, measure in measures.items()}
    verdict = decide(evidence, measured.attributions, criteria)
    rivals = [method for method in evidence.real if method not in criteria.own_model]
    levels = levels_of(measured.subgroups, evidence.splits, rivals, criteria.margin)
    for method in rivals:
        if where := [level.name for level in levels if method in level.elsewhere]:
            words = verdict.caveats.get(method), f"less faithful where {in_prose(where, 'or')}"
            verdict.caveats[method] = "; ".join(filter(None, words))
    held = evidence.real, criteria.untried, criteria.require
    misses = missed(criteria.thresholds, measures, estimates, *held)
    repeats = {clone for group in verdict.clones["model"] for clone in group[1:]}
    distinct = [m for m in evidence.real or evidence.importances if m not in repeats]
    attributions = [attribution.first_rows(PREVIEW_ROWS) for attribution in measured.attributions]
    brief = {a.split: replace(a.seen, answers=None) for a in attributions if a.seen}
    attributions = [replace(a, seen=brief.get(a.split)) for a in attributions]
    return Summary(
        overview,
        attributions,
        replace(evidence, signed={}),
        measured.qualities,
        measures,
        estimates,
        verdict,
        distinct,
        vote(evidence, verdict.answers, distinct),
        disputes((a for a in attributions if a.method not in repeats), evidence.features),
        np.nan if evidence.reference is None else self_agreement(evidence.reference),
        criteria.thresholds,
        misses,
        levels,
        criteria.require,
        list(failures(verdict.answers, verdict.clones, criteria.require, misses)),
    )


def decide(evidence: Evidence, attributions: Sequence[Attribution], criteria: Criteria) -> Verdict:
    own = by_method(attributions)
    costs = {method: float(np.mean([a.cost for a in some])) for method, some in own.items()}
    by_cost = sorted(
        evidence.real, key=lambda method: (method in criteria.own_model, costs[method])
    )
    suspects = {
        method: "all weights" if whole > UNMOVED_MAP else "the last layer's weights"
        for method, likeness in evidence.randomised.items()
        for last, whole in [np.nanmean(likeness, axis=0)]
        if max(last, whole) > UNMOVED_MAP and method in evidence.real
    }
    caveats = {method: some[0].explanation.caveat for method, some in own.items()}
    caveats |= {method: f"unmoved when {what} are shuffled" for method, what in suspects.items()}
    answers, clones, hollow = {}, {}, list[str]()
    for question, metric in QUESTIONS.items():
        empty = says_nothing(evidence, overall := question != "rows")
        clones[question] = find_clones(evidence, (m for m in by_cost if m not in empty), overall)
        barred = {clone: Status.CLONE for group in clones[question] for clone in group[1:]}
        barred |= dict.fromkeys(empty, Status.EMPTY)
        barred |= dict.fromkeys(evidence.controls, Status.CONTROL)
        barred |= dict.fromkeys(
            criteria.own_model if question != "task" else (), Status.OTHER_MODEL
        )
        if gains := evidence.by_row.get(question):
            how = criteria.margin, costs, [*suspects, *hollow], criteria.seed
            answers[question] = found = answer(metric, gains, barred, *how)
            if question == "rows" and evidence.features:
                # Values that were shuffled between rows still give the right overall order.
                hollow = [
                    m for m in found.having(Status.WORSE) if not found.standings[m].beats_chance
                ]
    caveats |= dict.fromkeys(hollow, "no better than chance on single rows")
    return Verdict(answers, clones, {m: words for m, words in caveats.items() if words}, suspects)
