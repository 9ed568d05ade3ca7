"""Anchors: per row, a short rule under which the model nearly always gives the row's outcome."""

from typing import Annotated, TypeAlias

import numpy as np
from annotated_types import Interval

from xai_audit.core.parallel import thread_map
from xai_audit.core.rows import equal_rows
from xai_audit.core.types import Array, Explanation, Rule
from xai_audit.methods._anchor.conditions import conditions_on, in_words
from xai_audit.methods._anchor.outcomes import Outcomes
from xai_audit.methods._anchor.search import Search
from xai_audit.methods._anchor.trials import Conditions, Trials
from xai_audit.methods.base import Case, Family, method
from xai_audit.methods.game import Game

Threshold: TypeAlias = Annotated[float, Interval(ge=0.5, le=0.999)]

REFERENCE_ROWS = 50_000
# About what the search costs per row and feature, once rows share their rules.
MODEL_ROWS_EACH = 100


@method(Family.SIMPLIFICATION, kinds=["table", "ranking"])
def anchor(
    case: Case,
    *,
    threshold: Threshold = 0.95,
    delta: Annotated[float, Interval(gt=0, le=0.5)] = 0.05,
    bins: Annotated[int, Interval(ge=2, le=100)] = 4,
    ranges: Annotated[int, Interval(ge=2, le=100)] = 4,
    edges: list[float] | None = None,
) -> Explanation:
    """The precision that the feature's conditions add to a row's rule, averaged over rows. A rule
    reaches the precision `threshold` with confidence 1 - `delta`. Numbers are cut into quantile
    `bins`, and a numeric output at `edges` or else into quantile `ranges`."""
    game, schema = Game(case), case.schema
    rows = case.rows(MODEL_ROWS_EACH * game.size)
    # The explained rows are among the donors, so that each of their rules has one.
    reference = np.vstack([case.sample_of_training_rows(REFERENCE_ROWS), rows.x])
    explained = np.arange(len(reference) - len(rows), len(reference))
    outputs = case.evaluator.predict(reference)
    outcomes = Outcomes.of(schema, outputs, edges, ranges)
    conditions, met = conditions_on(game, reference, explained, bins)

    # Rows that meet the same conditions and have the same outcome get the same rule.
    outcome = outcomes.classify(outputs[explained])
    first, kind_of_row = equal_rows(
        np.column_stack([np.packbits(met[:, explained], axis=0).T, outcome])
    )
    columns = np.array([condition.column for condition in conditions], dtype=int)
    seed = int(case.rng().integers(2**63))
    trials = Trials(case.evaluator, outcomes, reference, met, columns, threshold, delta, seed)
    search = Search(trials, explained[first], outcome[first], case.threads)
    search.run()

    found = list(zip(search.rules, outcome[first].tolist(), search.confirmed.tolist(), strict=True))
    numbers = {key: number for number, key in enumerate(dict.fromkeys(found))}
    rule_of_row = np.array([numbers[key] for key in found])[kind_of_row]
    sizes = np.bincount(rule_of_row)

    def describe(key: tuple[Conditions, int, bool]) -> tuple[Rule, Array]:
        rule, result, confirmed = key
        steps = [trials.precision(rule[:length], result) for length in range(1, len(rule) + 1)]
        described = Rule(
            [schema.names[column] for column in dict.fromkeys(columns[list(rule)])],
            in_words(schema, [conditions[number] for number in rule]),
            outcomes.names[result],
            trials.precision(rule, result),
            trials.coverage(rule),
            confirmed,
            int(sizes[numbers[key]]),
        )
        return described, added_precision(columns[list(rule)], steps, len(schema.features))

    rules, gains = zip(*thread_map(describe, numbers, case.threads), strict=True)
    return explanation_of(list(rules), np.array(gains), rule_of_row)


def added_precision(columns: Array, precisions: list[float], width: int) -> Array:
    """Per feature, what its conditions added to a rule. The first also takes the base rate."""
    return np.bincount(columns, np.diff([0.0, *precisions]), minlength=width).astype(float)


def explanation_of(rules: list[Rule], gains: Array, rule_of_row: Array) -> Explanation:
    def mean(values: list[float]) -> float:
        return float(np.mean(np.array(values)[rule_of_row]))

    figures = {
        "Share of rows whose rule reaches the threshold": mean([r.confirmed for r in rules]),
        "Mean coverage": mean([rule.coverage for rule in rules]),
        "Mean features per rule": mean([len(rule.features) for rule in rules]),
    }
    per_row = gains[rule_of_row]
    return Explanation.from_rows(per_row, figures=figures, rules=rules, rule_of_row=rule_of_row)
