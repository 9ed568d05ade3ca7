"""The report of a study."""

import base64
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from xai_audit.common.results import Reasons
from xai_audit.common.scores import SCORES
from xai_audit.core.attribution import by_method
from xai_audit.metrics.base import Evidence
from xai_audit.report.captions import Caption
from xai_audit.report.described import Described
from xai_audit.report.effort import work_of
from xai_audit.report.gallery import exhibits
from xai_audit.report.pages import number, render
from xai_audit.report.privacy import for_page
from xai_audit.report.rules import common_rules
from xai_audit.report.warnings import about_the_papers_metrics, about_the_verdict
from xai_audit.report.words import alarm, cards, shortfalls
from xai_audit.support.errors import listing
from xai_audit.support.orders import order_of
from xai_audit.table.folded import fold_names
from xai_audit.verdict.summary import PREVIEW_ROWS, Summary

MOST_FEATURES = 6
MOST_NAMED_SCORES = 6
WARNING_WORDS = 130


def first_screen(described: Described, summary: Summary) -> dict[str, Any]:
    """What the page shares with a notebook's cell."""
    names = " ".join([*summary.evidence.features, *summary.evidence.importances])
    warnings = about_the_verdict(summary)
    lengths = np.cumsum([len(warning.split()) for warning in warnings])
    return {
        "summary": summary,
        "settings": [name for name in described.settings if f"`{name}" not in names],
        "cards": cards(summary),
        "alarm": alarm(summary),
        "shortfalls": shortfalls(summary),
        "warnings": warnings,
        "open_warnings": max(1, int(np.searchsorted(lengths, WARNING_WORDS))),
    }


def study_page(
    described: Described,
    summary: Summary,
    drawn: Sequence[tuple[Caption, bytes]],
    record: dict[str, Any],
    reasons: Reasons | None = None,
) -> str:
    summary = for_page(summary)
    evidence, overview = summary.evidence, summary.overview
    own = by_method(summary.attributions)
    figures = defaultdict(list)
    for caption, picture in drawn:
        figures[caption.section].append((caption, base64.b64encode(picture).decode()))
    ends = [end for found in summary.vote.features.values() for end in (found.value, found.high)]
    context = (
        vars(described)
        | first_screen(described, summary)
        | {
            "record": record,
            "reasons": reasons,
            "evidence": evidence,
            "charted": _charted(summary),
            "paper_warnings": list(about_the_papers_metrics(summary)),
            "vote": summary.vote,
            "longest": np.nanmax([1e-9, *ends]),
            "facts": overview.facts | _model_facts(summary),
            "notes": _notes(summary),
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
            "disputes": summary.disputes,
            "preview": PREVIEW_ROWS,
            "works": {method: work_of(some) for method, some in own.items()},
        }
    )
    return render("study.html", **context)


def _charted(summary: Summary) -> dict[str, float]:
    """The methods from the best on the first question down, with their cost for one row."""
    ranked = [m for answer in summary.verdict.answers.values() for m in answer.standings]
    own, controls = by_method(summary.attributions), summary.evidence.controls
    ranked = sorted(dict.fromkeys(ranked), key=lambda method: method in controls)
    return {method: float(np.mean([one.cost for one in own[method]])) for method in ranked}


def _notes(summary: Summary) -> list[str]:
    notes = list(summary.overview.notes)
    if copies := listing((f"({listing(names, 6)})" for names in summary.overview.copies), 10):
        notes.append(f"Near-copies, which `groups` can join: {copies}.")
    return [*notes, *dict.fromkeys(note for quality in summary.qualities for note in quality.notes)]


def _model_facts(summary: Summary) -> dict[str, str]:
    """Each score beside a constant prediction's. Folds are averaged, and corpora kept apart."""
    evidence = summary.evidence
    facts = dict(evidence.maps.facts) if evidence.maps else {}
    for name in dict.fromkeys(q.score for q in summary.qualities if not np.isnan(q.value)):
        own = [quality for quality in summary.qualities if quality.score == name]
        are_folds = [quality.split for quality in own] == fold_names(len(own))
        apart = 1 < len(own) <= MOST_NAMED_SCORES and not are_folds
        groups = {f"{q.split} ": [q] for q in own} if apart else {"": own}
        means = {k: np.mean([(q.value, q.baseline) for q in g], axis=0) for k, g in groups.items()}
        constant = SCORES[name].baseline
        compared = (
            f"{k}{number(a)}, against {number(b)} for {constant}" for k, (a, b) in means.items()
        )
        facts[f"Held-out {name}"] = f"{'; '.join(compared)} ({SCORES[name].better} is better)"
    if (gains := evidence.by_row.get("rows")) and not evidence.maps:
        facts["Fidelity of each row"] = f"On {gains.rows:,} of the explained rows"
    if evidence.removals:
        facts["Fidelity" if evidence.maps else "Fidelity of the overall order"] = (
            evidence.removals.sample
        )
    if evidence.retrained:
        facts["Retraining"] = evidence.retrained.sample
    if evidence.reference_note:
        facts["Drop-column"] = evidence.reference_note
    return facts


def _top_features(evidence: Evidence, method: str) -> list[tuple[str, float]]:
    values = evidence.importances[method].mean(axis=0)
    order = order_of(values, evidence.seed, "", evidence.features)[:MOST_FEATURES]
    return [(evidence.features[column], values[column]) for column in order]
