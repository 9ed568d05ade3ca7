"""The report of a study."""

import base64
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from xai_audit.core.errors import listing
from xai_audit.core.results import Finding, Overview
from xai_audit.core.scores import SCORES
from xai_audit.core.subsets import order_of
from xai_audit.data.folded import fold_names
from xai_audit.methods.base import GLIMPSE_ROWS
from xai_audit.metrics.base import Evidence
from xai_audit.report.captions import Caption
from xai_audit.report.colours import colours_of
from xai_audit.report.disputes import disputes
from xai_audit.report.doubts import doubts_about
from xai_audit.report.effort import by_method, work_of
from xai_audit.report.gallery import exhibits
from xai_audit.report.leaders import vote
from xai_audit.report.pages import number, render
from xai_audit.report.privacy import for_page
from xai_audit.report.rules import common_rules
from xai_audit.report.words import cards
from xai_audit.verdict.summary import Summary

MOST_FEATURES = 6
MOST_NAMED_SCORES = 6


@dataclass(frozen=True)
class Described:
    """What the plan knows of a study."""

    title: str
    top_features: int = 8
    methods: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, str] = field(default_factory=dict)
    """With `methods`, a line on each."""
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """The usual methods and metrics that do not fit, by the reason."""
    model: dict[str, str] = field(default_factory=dict)
    provenance: dict[str, dict[str, str]] = field(default_factory=dict)


def study_page(
    described: Described,
    overview: Overview,
    findings: Sequence[Finding],
    summary: Summary,
    captions: Sequence[Caption],
    folder: Path,
) -> str:
    summary, findings = for_page(summary, findings)
    evidence = summary.evidence
    own = by_method(findings)
    leading = vote(summary)
    figures = defaultdict(list)
    for caption in captions:
        picture = base64.b64encode((folder / f"{caption.name}.svg").read_bytes()).decode()
        figures[caption.section].append((caption, picture))
    ends = [end for found in leading.features.values() for end in (found.value, found.high)]
    context = vars(described) | {
        "summary": summary,
        "evidence": evidence,
        "colours": colours_of(evidence.importances, evidence.controls),
        "cards": cards(summary),
        "doubts": doubts_about(summary, overview),
        "vote": leading,
        "longest": np.nanmax([1e-9, *ends]),
        "facts": overview.facts | described.model | _model_facts(summary),
        "notes": _notes(overview, summary),
        "metrics": {m: line for m, line in described.metrics.items() if m in summary.measures},
        "figures": figures,
        "leaders": {
            m: _top_features(evidence, m) for m in evidence.importances if evidence.features
        },
        "rules": {
            m: common_rules(some, evidence.features)
            for m, some in own.items()
            if some[0].explanation.rules
        },
        "exhibits": exhibits(summary),
        "disputes": disputes(findings, summary),
        "glimpse": GLIMPSE_ROWS,
        "works": {method: work_of(some) for method, some in own.items()},
    }
    return render("study.html", **context)


def _notes(overview: Overview, summary: Summary) -> list[str]:
    notes = list(overview.notes)
    if copies := listing((f"({listing(names, 6)})" for names in overview.copies), 10):
        notes.append(f"Near-copies, which `groups` can join: {copies}.")
    return [*notes, *dict.fromkeys(note for quality in summary.qualities for note in quality.notes)]


def _model_facts(summary: Summary) -> dict[str, str]:
    """Each score beside a constant prediction's. Folds are averaged, and corpora kept apart."""
    evidence = summary.evidence
    facts = dict(evidence.maps.facts) if evidence.maps else {}
    for name in dict.fromkeys(q.score for q in summary.qualities if not np.isnan(q.value)):
        own = [quality for quality in summary.qualities if quality.score == name]
        are_folds = [quality.dataset for quality in own] == fold_names(len(own))
        apart = 1 < len(own) <= MOST_NAMED_SCORES and not are_folds
        groups = {f"{q.dataset} ": [q] for q in own} if apart else {"": own}
        means = {k: np.mean([(q.value, q.baseline) for q in g], axis=0) for k, g in groups.items()}
        constant = SCORES[name].baseline
        compared = (
            f"{k}{number(a)}, against {number(b)} for {constant}" for k, (a, b) in means.items()
        )
        facts[f"Held-out {name}"] = f"{'; '.join(compared)} ({SCORES[name].better} is better)"
    if evidence.removals:
        facts["Deletion and insertion"] = evidence.removals.sample
    if evidence.retrained:
        facts["Retraining"] = evidence.retrained.sample
    if evidence.reference_note:
        facts["Drop-column"] = evidence.reference_note
    return facts


def _top_features(evidence: Evidence, method: str) -> list[tuple[str, float]]:
    values = evidence.importances[method].mean(axis=0)
    order = order_of(values, evidence.seed, "", evidence.features)[:MOST_FEATURES]
    return [(evidence.features[column], values[column]) for column in order]
