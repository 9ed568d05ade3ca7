"""Telling numbers from text in a column, so that neither is silently taken for the other."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute

from xai_audit.readers import missing
from xai_audit.readers.header import Dialect
from xai_audit.readers.identifiers import are_phone_numbers
from xai_audit.readers.places import place_of
from xai_audit.support.errors import InputError

# From here on, floats no longer hold every whole number.
LONG = 2**53
MOST_NUMBERED_LEVELS = 20
GLANCE_ROWS = 200

_SPACES = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_GROUPING = {".": f"[,{_SPACES}]", ",": f"[.{_SPACES}]"}
_NUMBER = {
    point: (
        rf"[+-]?((([1-9]\d{{0,2}}({grouping}\d{{3}})+|\d+)({re.escape(point)}\d*)?"
        rf"|{re.escape(point)}\d+)([eE][+-]?\d+)?|[iI]nf(inity)?)"
    )
    for point, grouping in _GROUPING.items()
}
_DATE_OR_VERSION = r"\d+(\.\d+){2,}"
_LOOKS_NUMERIC = rf"[$€£¥(<>+\-\s]*\d[\d.,{_SPACES}]*([eE][+-]?\d+)?\s*[%$€£¥)-]?"
_WITH_UNIT = r"[+-]?\d+([.,]\d+)? ?[a-zA-Zµ°²³]{1,5}"


class Nested(str):
    """A list or a record as text, which can be compared. A model gets what was `saved`."""

    saved: object

    @classmethod
    def of(cls, saved: object) -> Nested:
        cell = cls(saved)
        cell.saved = saved
        return cell


def is_text(column: pd.Series) -> bool:
    return column.dtype != "category" and pd.api.types.infer_dtype(column) == "string"


def holds_numbers(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" or kind_of_objects(column) in ("integer", "decimal")


def kind_of_objects(column: pd.Series) -> str | None:
    return pd.api.types.infer_dtype(column) if column.dtype == object else None


def settled(column: pd.Series) -> pd.Series:
    """Python's numbers in a column of objects get a type of numbers, and lists become text."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.astype(column.dtype.subtype)
    kind = kind_of_objects(column)
    if kind == "integer":
        codes, values = pd.factorize(column)
        return _spread(values.tolist(), codes, column)
    if kind in ("floating", "mixed-integer-float", "integer-na", "empty"):
        return column.where(column.notna(), np.nan).astype(float)
    if kind in ("mixed", "mixed-integer") and not all(map(pd.api.types.is_hashable, column)):
        cells = pd.Series(list(map(Nested.of, column)), column.index, object, column.name)
        return cells.where(column.notna())
    return column


def with_numbers(
    frame: pd.DataFrame,
    names: Collection[str],
    dialect: Dialect,
    separator: str = ",",
    required: Collection[str] = (),
) -> pd.DataFrame:
    """Those of these columns whose text spells numbers or truths, as such. Only a `required` one
    takes phone numbers for numbers."""
    texts = [name for name in names if is_text(frame[name])]
    point = dialect.decimal or _decimal_mark(frame[texts], dialect.missing, separator)
    frame = frame.copy(deep=False)
    for name in names:
        if name in texts:
            frame[name] = to_numbers(frame[name], point, dialect.missing, name not in required)
        if dialect.missing and holds_numbers(frame[name]):
            marks = pd.to_numeric(pd.Series(dialect.missing), errors="coerce").dropna()
            frame[name] = settled(frame[name].astype(object).mask(frame[name].isin(marks)))
    return frame


def to_numbers(
    column: pd.Series, point: str, listed: list[str] | None, optional: bool = True
) -> pd.Series:
    """Unchanged if it holds words."""
    if optional and are_phone_numbers(column.iloc[:GLANCE_ROWS]):
        return column
    # A failing cast is slow, so it is first tried on a few rows.
    with suppress(pyarrow.ArrowInvalid):
        _cast(column.iloc[:GLANCE_ROWS], point)
        return _cast(column, point)
    codes, distinct = pd.factorize(column)
    cells = _cells(pd.Series(distinct), listed)
    codes = pd.Index(cells.index).get_indexer(pd.Index(codes))
    if cells.empty:
        return column
    if (truths := cells.str.lower()).isin(["true", "false"]).all():
        return _spread(truths == "true", codes, column)
    readable = cells.str.fullmatch(_NUMBER[point])
    if readable.all():
        digits = cells.str.replace(_GROUPING[point], "", regex=True).str.replace(point, ".")
        whole = digits.str.fullmatch(r"[+-]?\d{1,100}").all()
        return _spread(list(map(int, digits)) if whole else digits.astype(float), codes, column)
    numeric = cells.str.fullmatch(_LOOKS_NUMERIC) & ~cells.str.fullmatch(_DATE_OR_VERSION)
    measures = (readable | cells.str.fullmatch(_WITH_UNIT)).sum()
    many = measures > max(MOST_NUMBERED_LEVELS, 0.8 * len(cells))
    if many or (readable | numeric).to_numpy()[codes[codes >= 0]].mean() > 0.5:
        odd = column.isin(distinct[cells.index[~readable]])
        other_way = ", or list the column under `categorical` or `ignore`" if optional else ""
        raise InputError(
            f"{place_of(odd)}: {column[odd].iloc[0].strip()!r} is not a plain number, though "
            f"column {column.name!r} mostly holds numbers. Mend the cell, or list it under "
            f"`missing`{other_way}."
        )
    return column


def _cast(column: pd.Series, point: str) -> pd.Series:
    """The quick way, for plain numbers."""
    cells = pyarrow.array(column, pyarrow.large_string())
    if _has(column, b" "):
        cells = pyarrow.compute.ascii_trim_whitespace(cells)
    values = cells.cast(pyarrow.float64()).to_numpy(zero_copy_only=False)
    if _has(column, b"."):
        if point != ".":
            raise pyarrow.ArrowInvalid
    elif (np.abs(values) >= LONG).any():
        raise pyarrow.ArrowInvalid
    elif (values == values.round()).all():
        values = values.astype(int)
    return pd.Series(values, column.index, name=column.name)


def _has(column: pd.Series, sign: bytes) -> bool:
    """One search through all of its text, which is ten times sooner than one per cell."""
    cells = pyarrow.array(column, pyarrow.large_string())
    # Joining the chunks also cuts their text down to these rows.
    text = pyarrow.concat_arrays(getattr(cells, "chunks", [cells])).buffers()[2]
    return sign in text.to_pybytes()


def _spread(distinct: list[Any] | pd.Series, codes: np.ndarray, like: pd.Series) -> pd.Series:
    """Beside gaps, whole numbers become floats as in pandas, unless that would change them."""
    values = pd.Series(distinct).to_numpy()
    long = values.dtype.kind in "iu" and (np.abs(values.astype(float)) >= LONG).any()
    source = pd.array(values) if long and (codes < 0).any() else values
    taken = pd.api.extensions.take(source, codes, allow_fill=True)
    return pd.Series(taken, like.index, taken.dtype, like.name)


def _cells(distinct: pd.Series, listed: list[str] | None) -> pd.Series:
    cells = distinct.dropna().astype(str).str.strip().str.replace("\N{MINUS SIGN}", "-")
    return cells[~missing.among_numbers(cells, listed)]


def _decimal_mark(frame: pd.DataFrame, listed: list[str] | None, separator: str) -> str:
    """A comma if some number can only be read so. A table that could mean either is refused."""
    marks: dict[str, tuple[pd.Series, str]] = {}
    for _, column in frame.items():
        if not (_has(column, b",") or ("point" not in marks and _has(column, b"."))):
            continue
        mark, cell = _mark_of(_cells(column.iloc[:GLANCE_ROWS], listed), separator)
        if mark not in ("point", "words"):
            mark, cell = _mark_of(_cells(column.drop_duplicates(), listed), separator)
        marks.setdefault(mark, (column, cell))
    if "comma" in marks and "point" not in marks and separator != ",":
        return ","
    if "comma" in marks:
        warning, other_way = "decimals or a list", "list the column under `categorical`"
    elif "either" in marks and "point" not in marks:
        warning, other_way = "decimals or thousands", '`decimal: "."`'
    else:
        return "."
    column, cell = marks.get("comma") or marks["either"]
    raise InputError(
        f"{place_of(column.str.contains(cell.lstrip('-'), regex=False, na=False))}: in column "
        f"{column.name!r}, the {'comma' if ',' in cell else 'point'} of {cell!r} could mark "
        f'{warning}. Set `decimal: ","`, or {other_way}.'
    )


def _mark_of(cells: pd.Series, separator: str) -> tuple[str, str]:
    """What these cells tell of the decimal mark, and one that shows it."""
    with_point, with_comma = (cells.str.fullmatch(_NUMBER[point]) for point in ".,")
    if not (with_point | with_comma).all():
        return "words", ""
    if not with_comma.all():
        return "point", ""
    if not with_point.all():
        return "comma", cells[~with_point].iloc[0]
    marked = cells[cells.str.contains("[.,]")]
    # Between commas a point marks decimals, unless many have three while other numbers have none.
    plain = separator == "," and not cells.str.contains(",").any()
    if marked.empty or (plain and not 5 <= len(marked) < len(cells)):
        return "none", ""
    return "either", marked.iloc[0]
