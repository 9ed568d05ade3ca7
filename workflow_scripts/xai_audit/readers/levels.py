"""A column's values as levels, each with a name in text."""

from typing import Any

import pandas as pd

from xai_audit.readers import missing
from xai_audit.readers.columns import LONG, is_text
from xai_audit.readers.places import place_of
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError, spell

_ROUNDED = r"\d(\.\d{4,}[eE]\+?[1-9]\d|(\.\d+)?[eE]\+(1[6-9]|[2-9]\d))"


def name_of(value: Any) -> str:
    whole = isinstance(value, float) and abs(value) < LONG and value.is_integer()
    return str(int(value)) if whole else spell(value)


def distinct_of(column: pd.Series) -> tuple[Array, pd.Series, pd.Series]:
    """Each row's position among the distinct values, those values, and their text."""
    codes, distinct = pd.factorize(column)
    values = pd.Series(distinct)
    texts = values if is_text(values) else pd.Series(list(map(name_of, values)))
    return codes, values, texts.astype(str)


def bare(texts: pd.Series) -> pd.Series:
    return texts.str.normalize("NFC").str.strip()


def tidy(column: pd.Series, listed: list[str] | None) -> pd.Series:
    """As text without outer spaces, and NaN for what is missing."""
    codes, _, texts = distinct_of(column)
    names = bare(texts)
    names = names.mask(missing.among_text(names, listed))
    return pd.Series(names.array.take(codes, allow_fill=True), column.index, name=column.name)


def check_digits(column: pd.Series) -> None:
    """Of a column whose values name things, so that rounding would merge them."""
    codes, _, texts = distinct_of(column)
    if (rounded := texts.str.strip().str.fullmatch(_ROUNDED)).any():
        first = int(rounded.to_numpy().argmax())
        raise InputError(
            f"{place_of(pd.Series(codes == first, column.index))}: {texts[first]} in column "
            f"{column.name!r} has lost its last digits, as long numbers do in a spreadsheet or as "
            "floats. Save the column as text, from where it is still whole."
        )
