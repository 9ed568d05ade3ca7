"""Keeping identifiers' values off the page, which is passed around. The CSV files have them."""

from collections.abc import Sequence
from dataclasses import replace

from xai_audit.core.errors import in_prose
from xai_audit.core.results import Finding, Rule
from xai_audit.verdict.summary import Summary


def for_page(summary: Summary, findings: Sequence[Finding]) -> tuple[Summary, list[Finding]]:
    private = dict.fromkeys(finding.dataset for finding in findings if finding.private_dataset)
    aliases = {name: f"data set {number}" for number, name in enumerate(private, start=1)}
    qualities = [replace(q, dataset=aliases.get(q.dataset, q.dataset)) for q in summary.qualities]
    shown = [replace(_veiled(f), dataset=aliases.get(f.dataset, f.dataset)) for f in findings]
    return replace(summary, qualities=qualities), shown


def _veiled(finding: Finding) -> Finding:
    private, explanation = set(finding.private_features), finding.explanation

    def veiled(rule: Rule) -> Rule:
        words = f"a rule on {in_prose(rule.features or [''])}, given in rules.csv"
        return replace(rule, words=words) if private & set(rule.features) else rule

    curves = [curve for curve in explanation.curves if curve.feature not in private]
    rules = list(map(veiled, explanation.rules))
    return replace(finding, explanation=replace(explanation, curves=curves, rules=rules))
