"""The conditions that rules are made of, and which rows meet them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from xai_audit.core.split import Feature, Schema, spell_number
from xai_audit.methods._axes import quantile_edges, readable_cuts
from xai_audit.support.arrays import Array

# A text has no quartiles of its own, and a few scores often carry most of the rows.
TEXT_BINS = 12


@dataclass(frozen=True)
class Condition:
    column: int
    relation: Literal["≤", ">", "is"]
    value: float
    """NaN with "is" asks for a missing value."""


def conditions_on(
    schema: Schema, positions: dict[int, Array], explained: Array, bins: int
) -> tuple[list[Condition], Array]:
    """The conditions that some explained row meets, and by condition which rows do."""
    pairs = [
        (condition, met)
        for column, on_line in positions.items()
        for condition, met in _of_column(schema, column, on_line, explained, bins)
        if met[explained].any()
    ]
    size = len(next(iter(positions.values())))
    met = np.array([rows for _, rows in pairs], dtype=bool).reshape(len(pairs), size)
    return [condition for condition, _ in pairs], met


def _of_column(
    schema: Schema, column: int, positions: Array, explained: Array, bins: int
) -> Iterator[tuple[Condition, Array]]:
    unordered = schema.features[column].unordered
    if unordered and not schema.is_opaque(column):
        edges = np.zeros(0)
        for level in np.unique(positions[explained]):
            if not np.isnan(level):
                yield Condition(column, "is", level), positions == level
    else:
        edges = _cuts(positions, max(bins, TEXT_BINS) if unordered else bins)
    for edge in edges:
        yield Condition(column, "≤", edge), positions <= edge
        yield Condition(column, ">", edge), positions > edge
    if (missing := np.isnan(positions)).any():
        yield Condition(column, "is", np.nan), missing


def _cuts(positions: Array, bins: int) -> Array:
    """Plain quantiles, and those that spread out where many rows share a value."""
    known = positions[~np.isnan(positions)]
    if not len(known):
        return known
    plain = np.quantile(known, np.arange(1, bins) / bins, method="inverted_cdf")
    spread = quantile_edges(known, bins)
    cuts = np.union1d(plain, spread if len(spread) <= bins else spread[1:])
    # With gaps, "at most the greatest value" still says that the value is there.
    return readable_cuts(cuts if len(known) < len(positions) else cuts[cuts < known.max()], known)


def in_words(schema: Schema, conditions: Sequence[Condition]) -> str:
    columns = dict.fromkeys(condition.column for condition in conditions)
    clauses = (
        _clause(schema.features[column], [c for c in conditions if c.column == column])
        for column in columns
    )
    return " and ".join(clauses) or "(always)"


def _clause(feature: Feature, conditions: list[Condition]) -> str:
    first = conditions[0]
    if first.relation == "is":
        value = "missing" if np.isnan(first.value) else feature.spell(first.value)
        return f"{feature.name} is {value}"
    name = f"score of {feature.name} alone" if feature.unordered else feature.name
    lows, highs = ([c.value for c in conditions if c.relation == side] for side in ">≤")
    spell = spell_number if feature.unordered else feature.spell
    if not highs:
        return f"{name} > {spell(max(lows))}"
    at_most = f"{name} ≤ {spell(min(highs))}"
    return f"{spell(max(lows))} < {at_most}" if lows else at_most
