"""Which cells stand for a missing value."""

import pandas as pd

# No level is called so, whereas NA is a region, Na an element, and None a dose.
SIGNS = ("?", "#n/a", "<na>")
WORDS = ("na", "n/a", "nan", "null", "none")
_DASHES = ("-", "--", "\N{EN DASH}", "\N{EM DASH}", ".")
# What pandas takes for missing by default, and so what a model may have learned as missing.
TO_PANDAS = (
    *("NA", "N/A", "n/a", "#NA", "#N/A", "<NA>"),
    *("NaN", "nan", "-NaN", "-nan", "null", "NULL", "None"),
)


def among_numbers(cells: pd.Series, listed: list[str] | None) -> pd.Series:
    return cells.str.lower().isin(["", *SIGNS, *WORDS, *_DASHES, *map(str.lower, listed or [])])


def among_text(cells: pd.Series, listed: list[str] | None) -> pd.Series:
    """`listed` adds words, but an empty list says that there are none at all."""
    return cells.str.lower().isin(["", *(SIGNS if listed != [] else ())]) | as_listed(cells, listed)


def as_listed(cells: pd.Series, listed: list[str] | None) -> pd.Series:
    """In any letter case, but NA is not Na."""
    any_case = {word.lower() for word in listed or []} - set(WORDS)
    return cells.isin(listed or []) | cells.str.lower().isin(any_case)
