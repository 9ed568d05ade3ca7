"""Cutting a table into data sets: at random, by time, by a column's values, or by file."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from xai_audit.core.cards import spell
from xai_audit.core.errors import InputError, count
from xai_audit.core.rows import equal_rows
from xai_audit.core.scores import Score
from xai_audit.core.seeds import stream
from xai_audit.core.types import Array, Rows, Schema
from xai_audit.data.folded import TRAINING, FoldedTable, fold_names
from xai_audit.data.split import deal, halves, quantile_strata
from xai_audit.data.table_files import place_of

FEWEST_ROWS_PER_FOLD = 4
SINGLE_SPLIT_PARTS = 5
MOST_DATASETS = 1000


@dataclass(frozen=True)
class Split:
    seed: int = 0
    folds: int = 5
    halved: bool = True
    trains: bool = True
    equal_together: bool = True
    tested: Array | None = None
    """Which rows come from the test files."""
    group: pd.Series | None = None
    time: pd.Series | None = None
    by: pd.Series | None = None


def fold_table(schema: Schema, rows: Rows, split: Split) -> tuple[FoldedTable, str]:
    """The table, and its split in words."""
    groups, rng = _groups(rows, split), stream(split.seed, "folds")
    labelled = not np.isnan(rows.y).any()
    strata = (
        np.zeros(len(rows), int)
        if not labelled
        else rows.y.astype(int)
        if schema.classes
        else quantile_strata(rows.y)
    )
    pool = np.ones(len(rows), dtype=bool) if split.tested is None else split.tested
    single = split.trains and split.tested is None and (split.folds == 1 or split.by is not None)
    _check_enough(
        groups[pool],
        SINGLE_SPLIT_PARTS if single else 1 if split.by is not None else split.folds,
        split,
    )
    names, fold = fold_names(split.folds), np.full(len(rows), TRAINING)
    if split.by is not None:
        names, values = dataset_names(split.by)
        strata = strata + values * (strata.max() + 1)
    if single:
        pool = (
            _blocks(split.time, SINGLE_SPLIT_PARTS) == SINGLE_SPLIT_PARTS - 1
            if split.time is not None
            else deal(groups, strata, SINGLE_SPLIT_PARTS, rng) == 0
        )
    fixed = single or split.tested is not None
    if split.by is not None:
        fold[pool], words = (
            values[pool],
            f"One for each of the {len(names):,} values of {split.by.name}",
        )
    elif split.time is not None and not single:
        first = int(split.trains and not fixed)
        fold[pool], words = (
            _blocks(split.time[pool], split.folds + first) - first,
            f"{count(split.folds, 'period')} of {split.time.name}",
        )
    else:
        renumbered = np.unique(groups[pool], return_inverse=True)[1]
        fold[pool], words = (
            deal(renumbered, strata[pool], split.folds, rng),
            count(split.folds, "fold"),
        )
    if fixed:
        words += (
            ", from the test rows"
            if split.tested is not None
            else ", from the 20% of rows that do not train"
        )
    rolling = split.time is not None and split.trains and not fixed
    words += ", each trained on all earlier rows" * rolling
    words += f". Rows of one {split.group.name} stay together" if split.group is not None else ""
    table = FoldedTable(
        schema,
        rows,
        names,
        fold,
        halves(groups, strata, fold, rng),
        split.halved,
        "fixed" if fixed else "earlier" if rolling else "all" if len(names) == 1 else "others",
        groups if fixed or rolling else None,
    )
    return table, words


def dataset_names(column: pd.Series) -> tuple[list[str], Array]:
    """The values in order, and each row's position among them."""
    codes, values = pd.factorize(column, sort=True)
    if len(values) > MOST_DATASETS:
        raise InputError(
            f"`datasets_by` gives {len(values):,} data sets, and the limit is {MOST_DATASETS:,}. "
            f"Use a coarser column."
        )
    return list(map(spell, values)), codes


def check_parts(table: FoldedTable, score: Score, trains: bool = True) -> None:
    for name in table.names:
        train, *held_out = (table.rows.y[mask] for mask in table.masks(name))
        if not all(map(len, held_out)) or not len(train):
            raise InputError(
                f"Too few distinct rows: {name} has none left to train, explain or judge, since "
                "equal rows and groups stay together. Use fewer or larger data sets."
            )
        if trains and np.ptp(train) == 0:
            raise InputError(
                f"The training rows of {name} have only one class or value: all other labels "
                "are on one row, or on equal rows."
            )
        if not all(map(score.is_defined_on, held_out)):
            raise InputError(
                f"Half of the held-out rows of {name} have only one class or value, so "
                f"{score.name} is undefined. Use fewer `folds` or another `score`."
            )


def _groups(rows: Rows, split: Split) -> Array:
    groups = equal_rows(rows.x)[1] if split.equal_together else np.arange(len(rows))
    if split.group is None:
        return groups
    from scipy.sparse import coo_array, csgraph

    named = pd.factorize(split.group, sort=True)[0] + groups.max() + 1
    links = coo_array((np.ones(len(rows), bool), (groups, named)), shape=(named.max() + 1,) * 2)
    return csgraph.connected_components(links, directed=False)[1][groups]


def _check_enough(groups: Array, parts: int, split: Split) -> None:
    distinct, where = len(np.unique(groups)), f"`folds: {split.folds}` needs"
    needed = parts * (
        FEWEST_ROWS_PER_FOLD if split.trains and split.group is None else 1 + split.halved
    )
    if len(groups) < needed:
        raise InputError(f"Too few rows: the table has {len(groups)}, and {where} {needed}.")
    if distinct < needed:
        raise InputError(
            f"Too few distinct {'rows' if split.group is None else 'groups'}: the table has "
            f"{distinct}, and {where} "
            f"{needed}, since equal rows stay on one side of a split. If equal rows are separate "
            "observations and not copies, set `equal_rows: independent`."
        )


def _blocks(time: pd.Series, blocks: int) -> Array:
    """About equal in size and in order of time. Rows of one moment stay together."""
    moments = time
    if time.dtype.kind != "f":
        moments = pd.to_datetime(time, format="ISO8601", errors="coerce", utc=True)
        if (odd := moments.isna()).any():
            raise InputError(
                f"{place_of(odd)}: {time[odd].iloc[0]!r} in {time.name!r} could be read in "
                "several ways, or is no time. Write dates as 2024-12-31, or give a number."
            )
    return ((moments.rank(method="min").to_numpy() - 1) * blocks // len(time)).astype(int)
