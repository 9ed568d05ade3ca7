"""Anchors: per row, a short rule under which the model nearly always gives the row's outcome."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from annotated_types import Interval

from xai_audit.common.screening import MOST_FEATURES, SCREENED_FEATURES, leading, reliance
from xai_audit.core.attribution import Explanation, Rule
from xai_audit.methods._anchor.finder import Finder
from xai_audit.methods._anchor.outcomes import Outcomes
from xai_audit.methods._anchor.search import Search
from xai_audit.methods._anchor.trials import Trials
from xai_audit.methods._axes import Axes
from xai_audit.methods.base import Family, method
from xai_audit.methods.case import Case
from xai_audit.methods.game import Game
from xai_audit.support.arrays import Array
from xai_audit.support.parallel import thread_map

type Threshold = Annotated[float, Interval(ge=0.5, le=0.999)]

REFERENCE_ROWS = 50_000
# The least that the search costs per row and feature, once rows share their rules.
MODEL_ROWS_EACH = 100
FEWEST_ROWS = 20
MOST_GROWTH = 4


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
    schema = case.schema
    axes = Axes(Game(case))
    columns, notes = _columns(case)
    drawn = case.row_order[: len(case.rows(MODEL_ROWS_EACH * len(columns)))]
    # The explained rows are among the donors, so that each of their rules has one.
    reference = np.vstack(
        [case.sample_of_training_rows(REFERENCE_ROWS), case.split.explain.x[drawn]]
    )
    candidates = np.arange(len(reference) - len(drawn), len(reference))
    outputs = case.evaluator.predict(reference)
    outcomes = Outcomes.of(schema, outputs, edges, ranges)
    seed = int(case.rng().integers(2**63))
    # A table's levels are conditions as they are, and need no place on a line.
    positions = {
        c: axes.positions(c, reference[:, c]) if schema.is_opaque(c) else reference[:, c].copy()
        for c in columns
    }

    def start_search(met: Array, columns: Array) -> Search:
        trials = Trials(case.evaluator, outcomes, reference, met, columns, threshold, delta, seed)
        return Search(trials, candidates, outcomes.classify(outputs), case.threads)

    def may_refine() -> bool:
        sharing = case.options.sharing
        unlimited = sharing == 1 or bool(case.explain_rows)
        return unlimited or case.evaluator.model_rows < case.budget / sharing

    finder = Finder(schema, positions, candidates, bins, start_search, may_refine)
    size = _search_within_budget(case, finder)
    case.first_rows(size)
    found = [finder.rule_of(row) for row in np.argsort(drawn[:size])]
    numbers = {rule: number for number, rule in enumerate(dict.fromkeys(found))}
    rules, gains = zip(
        *thread_map(lambda one: finder.describe(*one), numbers, case.threads), strict=True
    )
    explanation = explanation_of(
        list(rules), np.array(gains), np.array([numbers[f] for f in found])
    )
    return replace(explanation, notes=notes + axes.notes)


def _columns(case: Case) -> tuple[list[int], list[str]]:
    varying = case.schema.varying
    if len(varying) <= MOST_FEATURES:
        return varying, []
    moves = reliance(case.evaluator, case.split.reference.x, case.rng("screening"))
    note = f"Rules name only the {SCREENED_FEATURES} features whose shuffling moves the model most."
    return leading(moves, np.array(varying), SCREENED_FEATURES).tolist(), [note]


def _search_within_budget(case: Case, finder: Finder) -> int:
    """How many rows got a rule. Narrow outcomes take far longer ones, so the cost is measured."""
    # Its values have no direction, so only their mean is judged, and that takes fewer rows.
    most, budget = len(finder.candidates), case.budget // (2 * case.options.sharing - 1)
    before = case.evaluator.model_rows
    done = 0
    size = most if case.explain_rows else min(most, FEWEST_ROWS)
    # A few more rows would share too little of their search to be worth it.
    while size > 1.1 * done or done < size == most:
        finder.find(np.arange(done, size))
        done = size
        affordable = done * budget // max(1, case.evaluator.model_rows - before)
        size = min(most, affordable, MOST_GROWTH * done)
    return done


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
    return Explanation.from_rows(
        per_row, figures=figures, rules=rules, rule_of_row=rule_of_row, signed=False
    )
