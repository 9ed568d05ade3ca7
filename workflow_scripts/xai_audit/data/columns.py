"""Telling numbers from text in a column, so that neither is silently taken for the other."""

import re
from collections.abc import Collection
from pathlib import Path
from unicodedata import normalize

import pandas as pd

from xai_audit.core.errors import InputError

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>"})
# Among words these can be real values, such as a class called "none".
MISSING_AMONG_NUMBERS = frozenset({"none", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "."})

_SPACES = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_GROUPING = {".": f"[,{_SPACES}]", ",": f"[.{_SPACES}]"}
_NUMBER = {
    point: (
        rf"[+-]?(([1-9]\d{{0,2}}({grouping}\d{{3}})+|\d+)({re.escape(point)}\d*)?"
        rf"|{re.escape(point)}\d+)([eE][+-]?\d+)?"
    )
    for point, grouping in _GROUPING.items()
}
_LOOKS_NUMERIC = rf"[$€£¥(<>+\-\s]*\d[\d.,{_SPACES}]*([eE][+-]?\d+)?\s*[%$€£¥)-]?"


def tidy(column: pd.Series, missing: Collection[str] | None) -> pd.Series:
    """Floats, or text without outer spaces. With `missing` None, only an empty cell is missing."""
    if column.dtype.kind in "iuf":
        return column.astype(float)
    words = {""} if missing is None else MISSING.union(word.casefold() for word in missing)
    cleaned = {cell: normalize("NFC", str(cell)).strip() for cell in column.dropna().unique()}
    kept = {cell: text for cell, text in cleaned.items() if text.casefold() not in words}
    return column.map(kept).astype(object)


def writes_decimal_commas(path: Path, frame: pd.DataFrame) -> bool:
    """Whether some number can only be read with a decimal comma. A file that could mean either
    is refused."""
    either_way: tuple[str, str] | None = None
    points_seen = False
    for name, column in frame.items():
        if column.dtype.kind == "f":
            # Three decimals could be thousands, so only other fractions show the mark.
            points_seen |= bool(((column * 100).round(6) % 1 == 0)[column % 1 > 0].any())
            points_seen |= bool(((column * 1000).round(6) % 1 > 0).any())
            continue
        cells = _distinct_cells(column)
        with_point, with_comma = (cells.str.fullmatch(_NUMBER[point]) for point in ".,")
        if not (with_point | with_comma).all():
            continue
        if with_comma.all() and not with_point.all():
            return True
        points_seen |= not with_comma.all()
        if len(commas := cells[cells.str.contains(",")]):
            either_way = either_way or (str(name), commas.iloc[0])
    if either_way and not points_seen:
        name, cell = either_way
        raise InputError(
            f"{path}, line {(frame[name] == cell).idxmax()}: in column {name!r}, the comma of "
            f'{cell!r} could mark decimals or thousands. Set `decimal: ","` or `decimal: "."`.'
        )
    return False


def to_numbers(path: Path, column: pd.Series, point: str) -> pd.Series:
    """The column as floats if it holds numbers, and unchanged if it holds words."""
    if column.dtype.kind == "f":
        return column
    cells = _distinct_cells(column)
    plain = cells.str.replace("\N{MINUS SIGN}", "-")
    readable = plain.str.fullmatch(_NUMBER[point])
    if readable.all() and (len(cells) or column.isna().all()):
        digits = plain.str.replace(_GROUPING[point], "", regex=True).str.replace(point, ".")
        return column.map(dict(zip(cells, map(float, digits), strict=True))).astype(float)
    numeric = cells[readable | plain.str.fullmatch(_LOOKS_NUMERIC)]
    if 2 * column.isin(numeric).sum() > column.isin(cells).sum():
        odd = column[column.isin(cells[~readable])]
        raise InputError(
            f"{path}, line {odd.index[0]}: {odd.iloc[0]!r} is not a plain number, though "
            f"column {column.name!r} mostly holds numbers. Mend the cell, list it under "
            "`missing`, or list the column under `categorical` or `ignore`."
        )
    return column


def _distinct_cells(column: pd.Series) -> pd.Series:
    cells = pd.Series(column.dropna().unique(), dtype=object)
    return cells[~cells.str.casefold().isin(MISSING_AMONG_NUMBERS)]
