"""Keeping identifiers' values off the page, which is passed around. The CSV files have them."""

from dataclasses import replace

from xai_audit.core.attribution import Attribution, Rule
from xai_audit.support.errors import in_prose
from xai_audit.verdict.summary import Summary


def for_page(summary: Summary) -> Summary:
    attributions = summary.attributions
    hidden = any(one.private_rows for one in attributions)
    private = dict.fromkeys(one.split for one in attributions if one.private_split)
    aliases = {name: f"data set {number}" for number, name in enumerate(private, start=1)}
    qualities = [replace(q, split=aliases.get(q.split, q.split)) for q in summary.qualities]
    shown = [replace(_veiled(f), split=aliases.get(f.split, f.split)) for f in attributions]
    disputes = [
        replace(one, split=aliases.get(one.split, one.split), row="" if hidden else one.row)
        for one in summary.disputes
    ]
    return replace(summary, qualities=qualities, attributions=shown, disputes=disputes)


def _veiled(attribution: Attribution) -> Attribution:
    private, explanation = set(attribution.private_features), attribution.explanation

    def veiled(rule: Rule) -> Rule:
        words = f"a rule on {in_prose(rule.features or [''])}, given in rules.csv"
        return replace(rule, words=words) if private & set(rule.features) else rule

    curves = [curve for curve in explanation.curves if curve.feature not in private]
    rules = list(map(veiled, explanation.rules))
    return replace(attribution, explanation=replace(explanation, curves=curves, rules=rules))
