"""Cutting a table into data sets: at random, by time, by a column's values, or by file."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from xai_audit.core.cards import spell
from xai_audit.core.errors import InputError, count
from xai_audit.core.rows import equal_rows
from xai_audit.core.scores import Score
from xai_audit.core.seeds import stream
from xai_audit.core.types import Array, Rows, Schema
from xai_audit.data.folded import TRAINING, FoldedTable, fold_names
from xai_audit.data.places import place_of
from xai_audit.data.split import deal, halves, quantile_strata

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

    @property
    def single(self) -> bool:
        """Whether one part of the rows is set aside here, for all data sets."""
        return self.trains and self.tested is None and (self.folds == 1 or self.by is not None)

    @property
    def fixed(self) -> bool:
        """Whether all data sets have the same training rows."""
        return self.single or self.tested is not None

    @property
    def rolling(self) -> bool:
        return self.time is not None and self.trains and not self.fixed

    @property
    def parts(self) -> int:
        """Into how many the rows are dealt."""
        if self.single:
            return SINGLE_SPLIT_PARTS
        return self.folds if self.by is None else 1

    @property
    def fewest_groups(self) -> int:
        trained_per_fold = self.trains and self.group is None
        return self.parts * (FEWEST_ROWS_PER_FOLD if trained_per_fold else 1 + self.halved)


def fold_table(schema: Schema, rows: Rows, split: Split) -> tuple[FoldedTable, str]:
    """The table, and its split in words."""
    groups = _groups(rows, split)
    rng = stream(split.seed, "folds")
    strata = _strata(schema, rows.y)
    names = fold_names(split.folds)
    pool = np.ones(len(rows), dtype=bool) if split.tested is None else split.tested
    _check_enough(groups[pool], split)
    if split.by is not None:
        names, values = dataset_names(split.by)
        strata = strata + values * (strata.max() + 1)
    if split.single and split.time is not None:
        pool = _blocks(split.time, SINGLE_SPLIT_PARTS) == SINGLE_SPLIT_PARTS - 1
    elif split.single:
        pool = deal(groups, strata, SINGLE_SPLIT_PARTS, rng) == 0

    fold = np.full(len(rows), TRAINING)
    if split.by is not None:
        fold[pool] = values[pool]
    elif split.time is not None and not split.single:
        # When rolling, one more period comes first, and only trains.
        fold[pool] = _blocks(split.time[pool], split.folds + split.rolling) - split.rolling
    else:
        renumbered = np.unique(groups[pool], return_inverse=True)[1]
        fold[pool] = deal(renumbered, strata[pool], split.folds, rng)

    table = FoldedTable(schema, rows, names, fold, halves(groups, strata, fold, rng), split.halved)
    if split.fixed or split.rolling:
        table = replace(table, trains_on="fixed" if split.fixed else "earlier", groups=groups)
    elif len(names) == 1:
        table = replace(table, trains_on="all")
    return table, _in_words(split, len(names))


def _strata(schema: Schema, y: Array) -> Array:
    if np.isnan(y).any():
        return np.zeros(len(y), int)
    return y.astype(int) if schema.classes else quantile_strata(y)


def _in_words(split: Split, datasets: int) -> str:
    if split.by is not None:
        words = f"One for each of the {datasets:,} values of {split.by.name}"
    elif split.time is not None and not split.single:
        words = f"{count(datasets, 'period')} of {split.time.name}"
    else:
        words = count(datasets, "fold")
    if split.tested is not None:
        words += ", from the test rows"
    elif split.single:
        words += ", from the 20% of rows that do not train"
    elif split.rolling:
        words += ", each trained on all earlier rows"
    if split.group is not None:
        words += f". Rows of one {split.group.name} stay together"
    return words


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


def _check_enough(groups: Array, split: Split) -> None:
    needs = f"`folds: {split.folds}` needs {split.fewest_groups}"
    if len(groups) < split.fewest_groups:
        raise InputError(f"Too few rows: the table has {len(groups)}, and {needs}.")
    if (distinct := len(np.unique(groups))) < split.fewest_groups:
        kind = "rows" if split.group is None else "groups"
        raise InputError(
            f"Too few distinct {kind}: the table has {distinct}, and {needs}, since equal rows "
            "stay on one side of a split. If equal rows are separate observations and not copies, "
            "set `equal_rows: independent`."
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
