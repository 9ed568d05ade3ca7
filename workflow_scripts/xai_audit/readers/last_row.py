"""Refusing a last row that has all its cells, but is a total, a note, or cut short."""

import re

import numpy as np
import pandas as pd

from xai_audit.readers.places import place
from xai_audit.support.errors import InputError

_TOTAL = re.compile(
    r"(?i)((grand|sub|overall)[ -]?)?(totals?|totale|totaal|sums?|summe|somme|suma|gesamt\w*"
    r"|insgesamt|average|mean)(\W.*)?"
)
_NOTE = re.compile(r"[*#†(].*|.*\S[ :]+\S.*")
ROWS_COMPARED = 1000


def check_is_data(frame: pd.DataFrame, any_words: bool) -> None:
    """With `any_words`, a cell may well say "total", as a feature's name or in a text."""
    filled = frame.iloc[-1].dropna()
    if len(frame) < 3 or filled.empty:
        return
    first = frame[filled.index[0]]
    word = filled.iloc[0].strip() if isinstance(filled.iloc[0], str) else ""
    new = bool(word) and (first == filled.iloc[0]).sum() == 1
    gaps = any(frame[name].count() == len(frame) - 1 for name in frame if name not in filled)
    numbers = [frame[name] for name in filled.index if frame[name].dtype.kind in "iuf"]
    bare = not any_words and re.fullmatch(r"(?i)(\w+ )?\w+\W*|total.*", word)
    if new and _TOTAL.fullmatch(word) and (gaps or bare):
        kind = "a total"
    elif (new or gaps or len(numbers) > 2) and 2 * sum(map(_ends_in_sum, numbers)) > len(numbers):
        kind = "the sum of the others"
    elif new and gaps and len(filled) == 1 and _NOTE.fullmatch(word):
        kind = "a note"
    else:
        return
    raise InputError(f"{place(frame.index[-1])}: the last row seems to be {kind}. Remove it.")


def _ends_in_sum(column: pd.Series) -> bool:
    values = column.to_numpy(float, na_value=0)
    terms = np.count_nonzero(values[:-1])
    return bool(terms > 3 and np.isclose(values[:-1].sum(), values[-1], rtol=1e-4, atol=0))


def check_is_whole(column: pd.Series) -> None:
    """Of the last column's text, in a file that ends without a line break."""
    others, last = column.iloc[-ROWS_COMPARED:-1].str.strip(), column.iloc[-1]
    if len(others) < 10:
        return
    if pd.isna(last):
        cut = not column.iloc[:-1].hasnans
    else:
        last, others = last.strip(), others.dropna()
        begins_a_level = 5 * others.nunique() <= len(others) and others.str.startswith(last).any()
        decimals = others.str.extract(r"^[+-]?\d*[.,](\d+)$")[0].str.len().fillna(0).min()
        fewer_decimals = len(re.sub(r"^[+-]?\d*[.,]?", "", last)) < decimals
        cut = (begins_a_level or fewer_decimals) and (column == column.iloc[-1]).sum() == 1
    if cut:
        raise InputError(
            f"{place(column.index[-1])}: the file seems to be cut short in column "
            f"{column.name!r}. Mend or remove the row. If it is whole, end it with a line break."
        )
