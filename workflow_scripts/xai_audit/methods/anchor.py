"""Anchors: per row, a short rule under which the model nearly always gives the row's outcome."""

from dataclasses import replace
from functools import partial
from typing import Annotated, TypeAlias

import numpy as np
from annotated_types import Interval

from xai_audit.core.evaluator import Evaluator
from xai_audit.core.parallel import thread_map
from xai_audit.core.types import Array, Effort, Explanation, Rows, Rule, Schema
from xai_audit.methods._anchor.conditions import Condition, conditions_on, in_words
from xai_audit.methods._anchor.outcomes import Outcomes
from xai_audit.methods._anchor.search import Found, find_rules
from xai_audit.methods._anchor.trials import Trials
from xai_audit.methods._axes import Axes
from xai_audit.methods.base import Case, Family, method
from xai_audit.methods.game import Game

Threshold: TypeAlias = Annotated[float, Interval(ge=0.5, le=0.999)]

REFERENCE_ROWS = 50_000
# About what the search costs per row and feature, once rows share their rules.
MODEL_ROWS_EACH = 100
PILOT_ROWS, FEWEST_ROWS = 20, 50
# Rows share rules, so their number grows as this power of the cost.
ROWS_PER_COST = 1.25
# Rows that find no rule try again with this many times the bins.
FINENESS = (1, 4, 16)
MOST_CONDITION_BYTES = 500_000_000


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
    search = partial(
        _search, threshold=threshold, delta=delta, bins=bins, ranges=ranges, edges=edges
    )
    rows = case.rows(MODEL_ROWS_EACH * len(case.schema.varying))
    if case.explain_rows is None and len(rows) > FEWEST_ROWS:
        # Narrow outcomes take far longer rules, so the cost is measured. One thread counts exactly.
        pilot = replace(
            case, evaluator=Evaluator(case.evaluator.model), explain_rows=PILOT_ROWS, threads=1
        )
        search(pilot, pilot.rows())
        case.spent = Effort(pilot.evaluator.model_rows, pilot.evaluator.calls)
        affordable = PILOT_ROWS * (case.budget / case.spent.model_rows) ** ROWS_PER_COST
        rows = case.rows(case.budget / (np.clip(affordable, FEWEST_ROWS, len(rows)) + 0.5))
    return search(case, rows)


def _search(
    case: Case,
    rows: Rows,
    threshold: float,
    delta: float,
    bins: int,
    ranges: int,
    edges: list[float] | None,
) -> Explanation:
    game, schema = Game(case), case.schema
    # The explained rows are among the donors, so that each of their rules has one.
    reference = np.vstack([case.sample_of_training_rows(REFERENCE_ROWS), rows.x])
    explained = np.arange(len(reference) - len(rows), len(reference))
    outputs = case.evaluator.predict(reference)
    outcomes = Outcomes.of(schema, outputs, edges, ranges)
    outcome, seed = outcomes.classify(outputs), int(case.rng().integers(2**63))
    # A table's levels are conditions as they are, and need no place on a line.
    axes, columns_of = Axes(game), reference.T
    positions = {
        c: axes.positions(c, columns_of[c]) if schema.is_opaque(c) else columns_of[c]
        for c in game.players
    }

    rules: list[Rule] = []
    gains, rule_of_row, left = [], np.zeros(len(rows), dtype=int), np.arange(len(rows))
    for fineness in FINENESS:
        conditions, met = conditions_on(
            schema, reference, positions, explained[left], bins * fineness
        )
        columns = np.array([condition.column for condition in conditions], dtype=int)
        trials = Trials(case.evaluator, outcomes, reference, met, columns, threshold, delta, seed)
        found, which = find_rules(trials, explained[left], outcome, case.threads)
        rule_of_row[left] = len(rules) + which
        for rule, gain in thread_map(
            partial(_describe, schema, conditions, trials), found, case.threads
        ):
            rules.append(rule)
            gains.append(gain)
        left = left[[not found[number].confirmed for number in which]]
        if not len(left) or met.size * 4 > MOST_CONDITION_BYTES:
            break
    return replace(explanation_of(rules, np.array(gains), rule_of_row), notes=axes.notes)


def _describe(
    schema: Schema, conditions: list[Condition], trials: Trials, found: Found
) -> tuple[Rule, Array]:
    rule = found.conditions
    precisions = [trials.precision(rule[:length], found.outcome) for length in range(len(rule) + 1)]
    if not found.confirmed:
        rule = rule[: int(np.argmax(precisions))]
    columns = trials.columns[list(rule)]
    described = Rule(
        [schema.names[column] for column in dict.fromkeys(columns)],
        in_words(schema, [conditions[number] for number in rule]),
        trials.outcomes.names[found.outcome],
        precisions[len(rule)],
        trials.coverage(rule),
        found.confirmed,
    )
    return described, added_precision(columns, precisions[1 : len(rule) + 1], len(schema.features))


def added_precision(columns: Array, precisions: list[float], width: int) -> Array:
    """Per feature, what its conditions added to a rule. The first also takes the base rate."""
    return np.bincount(columns, np.diff([0.0, *precisions]), minlength=width).astype(float)


def explanation_of(rules: list[Rule], gains: Array, rule_of_row: Array) -> Explanation:
    """Rules that read alike become one, and those that no row has are dropped."""
    first: dict[tuple[str, str, bool], int] = {}
    alike = [first.setdefault((r.words, r.outcome, r.confirmed), n) for n, r in enumerate(rules)]
    used, rule_of_row, sizes = np.unique(
        np.array(alike)[rule_of_row], return_inverse=True, return_counts=True
    )
    rules = [replace(rules[n], rows=size) for n, size in zip(used, sizes.tolist(), strict=True)]

    def mean(values: list[float]) -> float:
        return float(np.average(values, weights=sizes))

    figures = {
        "Share of rows whose rule reaches the threshold": mean([r.confirmed for r in rules]),
        "Mean coverage": mean([rule.coverage for rule in rules]),
        "Mean features per rule": mean([len(rule.features) for rule in rules]),
    }
    per_row = gains[used][rule_of_row]
    return Explanation.from_rows(per_row, figures=figures, rules=rules, rule_of_row=rule_of_row)
