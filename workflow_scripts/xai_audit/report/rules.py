"""What the page shows of a method's rules."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from xai_audit.core.attribution import Attribution, Rule

MOST_RULES = 10
MOST_PER_DATASET = 2
MOST_SETS = 5


@dataclass(frozen=True)
class CommonRules:
    rules: list[tuple[str, Rule, float]]
    """Each with its data set, and the share of that one's explained rows that got it."""
    feature_sets: list[tuple[list[str], float]]
    """The features that rules name together, with their mean share of a data set's rows."""


def common_rules(attributions: Sequence[Attribution], features: list[str]) -> CommonRules:
    sets = defaultdict[frozenset[str], float](float)
    leaders = []
    for attribution in attributions:
        rules, rows = attribution.explanation.rules, attribution.rows_explained
        for rule in rules:
            sets[frozenset(rule.features)] += rule.rows / rows / len(attributions)
        # A few from each data set, so that one rule found in every fold does not fill the table.
        most = max(MOST_PER_DATASET, MOST_RULES // len(attributions))
        commonest = sorted(rules, key=lambda rule: -rule.rows)[:most]
        leaders += [(attribution.split, rule, rule.rows / rows) for rule in commonest]
    commonest_sets = sorted(sets, key=lambda named: -sets[named])[:MOST_SETS]
    return CommonRules(
        sorted(leaders, key=lambda entry: -entry[1].rows)[:MOST_RULES],
        [([f for f in features if f in named], sets[named]) for named in commonest_sets],
    )
