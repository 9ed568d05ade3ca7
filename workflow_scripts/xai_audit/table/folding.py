"""Cutting a table into data sets: at random, by time, by a column's values, or by file."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from xai_audit.common.dealing import deal, halves, quantile_strata
from xai_audit.common.scores import Score
from xai_audit.core.split import Rows, Schema
from xai_audit.readers.places import place_of
from xai_audit.support.arrays import Array, connected, equal_rows
from xai_audit.support.errors import InputError, count, spell
from xai_audit.support.seeds import stream
from xai_audit.table.folded import TRAINING, FoldedTable, fold_names
from xai_audit.table.recipe import TableRecipe

FEWEST_ROWS_PER_FOLD = 4
SINGLE_SPLIT_PARTS = 5
MOST_DATASETS = 1000
# More equal rows than this, than a tenth of a fold and than thrice the usual number, are a common
# case and not copies.
MOST_COPIES = 10


@dataclass(frozen=True)
class Folding:
    recipe: TableRecipe
    trains: bool = True
    tested: Array | None = None
    """Which rows come from the test files."""
    roles: dict[str, pd.Series] = field(default_factory=dict)

    @property
    def single(self) -> bool:
        """Whether one part of the rows is set aside here, for all data sets."""
        one_model = self.recipe.folds == 1 or "datasets_by" in self.roles
        return self.trains and self.tested is None and one_model

    @property
    def fixed(self) -> bool:
        """Whether all data sets have the same training rows."""
        return self.single or self.tested is not None

    @property
    def rolling(self) -> bool:
        return "time" in self.roles and self.trains and not self.fixed

    @property
    def parts(self) -> int:
        """Into how many the rows are dealt."""
        if self.single:
            return SINGLE_SPLIT_PARTS
        return 1 if "datasets_by" in self.roles else self.recipe.folds

    @property
    def fewest_groups(self) -> int:
        trained_per_fold = self.trains and "group" not in self.roles
        return self.parts * (FEWEST_ROWS_PER_FOLD if trained_per_fold else 1 + self.recipe.halved)

    def in_words(self, splits: int) -> str:
        recipe = self.recipe
        if recipe.datasets_by:
            words = f"One for each of the {splits:,} values of {recipe.datasets_by}"
        elif recipe.time and not self.single:
            words = f"{count(splits, 'period')} of {recipe.time}"
        else:
            words = count(splits, "fold")
        if self.tested is not None:
            words += ", from the test rows"
        elif self.single:
            words += ", from the 20% of rows that do not train"
        elif self.rolling:
            words += ", each trained on all earlier rows"
        if recipe.group:
            words += f". Rows of one {recipe.group} stay together"
        return words


def fold_table(
    schema: Schema, rows: Rows, groups: Array, folding: Folding, score: Score
) -> FoldedTable:
    """The rows of each of the `groups` stay on one side of every split."""
    recipe, time, by = folding.recipe, *map(folding.roles.get, ("time", "datasets_by"))
    rng = stream(recipe.seed, "folds")
    strata = _strata(schema, rows.y)
    names = fold_names(recipe.folds)
    pool = np.ones(len(rows), dtype=bool) if folding.tested is None else folding.tested
    _check_enough(groups[pool], folding)
    if by is not None:
        names, values = _split_names(by)
        strata = strata + values * (strata.max() + 1)
    if folding.single and time is not None:
        pool = _blocks(time, SINGLE_SPLIT_PARTS) == SINGLE_SPLIT_PARTS - 1
    elif folding.single:
        pool = deal(groups, strata, SINGLE_SPLIT_PARTS, rng) == 0

    fold = np.full(len(rows), TRAINING)
    if by is not None:
        fold[pool] = values[pool]
    elif time is not None and not folding.single:
        # When rolling, one more period comes first, and only trains.
        fold[pool] = _blocks(time[pool], recipe.folds + folding.rolling) - folding.rolling
    else:
        renumbered = np.unique(groups[pool], return_inverse=True)[1]
        fold[pool] = deal(renumbered, strata[pool], recipe.folds, rng)

    table = FoldedTable(schema, rows, names, fold, halves(groups, strata, fold, rng), recipe.halved)
    if folding.fixed or folding.rolling:
        table = replace(table, trains_on="fixed" if folding.fixed else "earlier", groups=groups)
    elif len(names) == 1:
        table = replace(table, trains_on="all")
    if by is not None or (time is not None and not folding.rolling):
        # Or else women would be explained against men only, and men against women.
        shared = rows.take(np.flatnonzero(table.masks(names[0])[0])) if folding.fixed else rows
        table = replace(table, background=shared)
    _check_parts(table, score, folding.trains)
    return table


def _strata(schema: Schema, y: Array) -> Array:
    if np.isnan(y).any():
        return np.zeros(len(y), int)
    return y.astype(int) if schema.classes else quantile_strata(y)


def _split_names(column: pd.Series) -> tuple[list[str], Array]:
    """The values in order, and each row's position among them."""
    codes, values = pd.factorize(column, sort=True)
    if len(values) > MOST_DATASETS:
        raise InputError(
            f"`datasets_by` gives {len(values):,} data sets, and the limit is {MOST_DATASETS:,}. "
            f"Use a coarser column."
        )
    return list(map(spell, values)), codes


def _check_parts(table: FoldedTable, score: Score, trains: bool) -> None:
    for name in table.names:
        train, *held_out = (table.rows.y[mask] for mask in table.masks(name))
        if not all(map(len, held_out)) or not len(train):
            raise InputError(
                f"Too few distinct rows: {name} has none left to train, explain or judge, since "
                "equal rows and groups stay together. Use fewer or larger data sets, and `test` "
                "rows that are not training rows too."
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


def _copies(x: Array, folding: Folding) -> tuple[Array, str]:
    """Each row's set of copies, which must not lie on both sides of a split, and that in words."""
    apart = np.arange(len(x)), "Equal rows count as separate observations"
    if folding.recipe.equal_rows == "independent":
        return apart
    first, groups = equal_rows(x)
    if folding.recipe.equal_rows is None and len(first) < len(x):
        # Columns of few values give equal rows even when each is shuffled on its own.
        shuffled = stream(folding.recipe.seed, "equal rows").permuted(x, axis=0)
        if 2 * (len(x) - len(equal_rows(shuffled)[0])) >= len(x) - len(first):
            return apart
        sizes = np.bincount(groups)
        most = max(MOST_COPIES, len(x) // folding.parts // 10, 3 * int(np.median(sizes)))
        if (common := sizes[groups] > most).any():
            own = np.where(common, len(first) + apart[0], groups)
            words = f"Equal rows stay on one side, unless there are over {most:,} of them"
            return np.unique(own, return_inverse=True)[1], words
    return groups, "Equal rows stay on one side"


def groups_of(x: Array, folding: Folding) -> tuple[Array, str]:
    """Copies and the user's groups, joined where they overlap; and what copies are, in words."""
    copies, words = _copies(x, folding)
    if "group" not in folding.roles:
        return copies, words
    named = pd.factorize(folding.roles["group"], sort=True)[0] + copies.max() + 1
    return connected(named.max() + 1, copies, named)[copies], words


def _check_enough(groups: Array, folding: Folding) -> None:
    needs = f"`folds: {folding.recipe.folds}` needs {folding.fewest_groups}"
    if len(groups) < folding.fewest_groups:
        raise InputError(f"Too few rows: the table has {len(groups)}, and {needs}.")
    if (distinct := len(np.unique(groups))) < folding.fewest_groups:
        kind = "groups" if folding.recipe.group else "rows"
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
