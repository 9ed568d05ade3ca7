"""The report of a study and the index of all: each is one file that needs no network."""

import base64
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from xai_audit.core.orders import most_important_first, tie_breaks
from xai_audit.core.scores import SCORES
from xai_audit.core.types import Array, Finding, Overview
from xai_audit.data.folded import fold_names
from xai_audit.report.captions import Caption
from xai_audit.report.doubts import doubts_about
from xai_audit.report.rules import common_rules
from xai_audit.verdict.summary import Summary

MOST_FEATURES = 6
MOST_NOTES = 4


@dataclass(frozen=True)
class Effort:
    """What one method looked at, over all data sets."""

    rows_explained: int
    rows_available: int
    notes: list[str]


def study_page(
    overview: Overview,
    findings: Sequence[Finding],
    summary: Summary,
    captions: Sequence[Caption],
    folder: Path,
    *,
    name: str,
    methods: dict[str, str],
    metrics: dict[str, str],
    model: dict[str, str],
) -> str:
    """`methods` and `metrics` hold a line of description for each, and `model` facts about it."""
    evidence = summary.evidence
    means = {method: values.mean(axis=0) for method, values in evidence.importances.items()}
    by_method = {method: [f for f in findings if f.method == method] for method in methods}
    figures = defaultdict(list)
    for caption in captions:
        picture = base64.b64encode((folder / f"{caption.name}.svg").read_bytes()).decode()
        figures[caption.section].append((caption, picture))
    return _render(
        "study.html",
        name=name,
        facts=overview.facts | model | _model_facts(summary),
        doubts=doubts_about(summary),
        notes=overview.notes + [note for quality in summary.qualities for note in quality.notes],
        summary=summary,
        metrics={metric: line for metric, line in metrics.items() if metric in summary.measures},
        leaders={
            m: _top_features(values, evidence.features, evidence.seed)
            for m, values in means.items()
        },
        figures=figures,
        methods=methods,
        efforts={method: _effort(own) for method, own in by_method.items()},
        rules={
            method: common_rules(own, evidence.features)
            for method, own in by_method.items()
            if own[0].explanation.rules
        },
    )


def index_page(kinds: dict[str, str], overviews: Sequence[Overview]) -> str:
    return _render("index.html", studies=zip(kinds, kinds.values(), overviews, strict=True))


def _render(template: str, **context: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "percent": "{:.1%}".format}
    return environment.get_template(template).render(**context)


def number(value: float) -> str:
    """Three or four digits that matter. An undefined value is empty."""
    if math.isnan(value):
        return ""
    if abs(value) >= 1e6 or 0 < abs(value) < 1e-4:
        return f"{value:.2e}"
    if abs(value) >= 999.95 or value % 1 == 0:
        return f"{value:z,.0f}"
    return f"{value:#.{4 if abs(value) >= 0.1 else 3}g}"


def _model_facts(summary: Summary) -> dict[str, str]:
    """Each score beside a constant prediction's. Folds are averaged, and corpora kept apart."""
    facts = {}
    for name in dict.fromkeys(quality.score for quality in summary.qualities):
        own = [quality for quality in summary.qualities if quality.score == name]
        apart = len(own) > 1 and [quality.dataset for quality in own] != fold_names(len(own))
        groups = {f"{q.dataset} ": [q] for q in own} if apart else {"": own}
        means = {k: np.mean([(q.value, q.baseline) for q in g], axis=0) for k, g in groups.items()}
        constant = SCORES[name].baseline
        compared = (
            f"{k}{number(a)}, against {number(b)} for {constant}" for k, (a, b) in means.items()
        )
        facts[f"Held-out {name}"] = f"{'; '.join(compared)} ({SCORES[name].better} is better)"
    return facts


def _top_features(values: Array, features: list[str], seed: int) -> list[tuple[str, float]]:
    order = most_important_first(values, tie_breaks(seed, "", features))[:MOST_FEATURES]
    return [(features[column], values[column]) for column in order]


def _effort(findings: Sequence[Finding]) -> Effort:
    notes = list(dict.fromkeys(note for f in findings for note in f.explanation.notes))[:MOST_NOTES]
    figures = [finding.explanation.figures for finding in findings]
    for what in dict.fromkeys(name for some in figures for name in some):
        mean = float(np.mean([some[what] for some in figures if what in some]))
        notes.append(f"{what}: {number(mean) or 'undefined'}.")
    return Effort(
        sum(finding.rows_explained for finding in findings),
        sum(finding.rows_available for finding in findings),
        notes,
    )
