"""Telling numbers from text in a column, so that neither is silently taken for the other."""

import re
from collections.abc import Collection
from pathlib import Path
from unicodedata import normalize

import pandas as pd

from xai_audit.core.cards import spell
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
_DATE_OR_VERSION = r"\d+(\.\d+){2,}$"
_LOOKS_NUMERIC = (
    rf"(?!{_DATE_OR_VERSION})[$€£¥(<>+\-\s]*\d[\d.,{_SPACES}]*([eE][+-]?\d+)?\s*[%$€£¥)-]?"
)
_WITH_UNIT = r"[+-]?\d+([.,]\d+)? ?[^\W\d]{1,5}"
MOST_NUMBERED_LEVELS = 20


def tidy(column: pd.Series, missing: Collection[str] | None, as_text: bool = False) -> pd.Series:
    """Floats, or text without outer spaces. With `missing` None, only an empty cell is missing."""
    if column.dtype.kind in "iuf" and not as_text:
        return column.astype(float)
    if column.dtype == object:
        column = column.map(spell, na_action="ignore")
    words = {""} if missing is None else MISSING.union(word.casefold() for word in missing)
    cleaned = {cell: normalize("NFC", spell(cell)).strip() for cell in column.dropna().unique()}
    kept = {cell: text for cell, text in cleaned.items() if text.casefold() not in words}
    return column.map(kept).astype(object)


def writes_decimal_commas(path: Path, frame: pd.DataFrame, separator: str) -> bool:
    """Whether some number can only be read with a decimal comma. A file that could mean either
    is refused."""
    commas_only: list[tuple[str, str]] = []
    either_way: list[tuple[str, str]] = []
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
        points_seen |= not with_comma.all()
        if with_comma.all() and not with_point.all():
            commas_only.append((str(name), cells[~with_point].iloc[0]))
        elif len(commas := cells[cells.str.contains(",")]):
            either_way.append((str(name), commas.iloc[0]))
    if commas_only and not points_seen and separator != ",":
        return True
    if commas_only or (either_way and not points_seen):
        name, cell = (commas_only or either_way)[0]
        doubt, other_way = (
            ("decimals or a list", "list the column under `categorical`")
            if commas_only
            else ("decimals or thousands", '`decimal: "."`')
        )
        raise InputError(
            f"{path}, line {(frame[name] == cell).idxmax()}: in column {name!r}, the comma of "
            f'{cell!r} could mark {doubt}. Set `decimal: ","`, or {other_way}.'
        )
    return False


def to_numbers(path: Path, column: pd.Series, point: str, optional: bool) -> pd.Series:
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
    measures = cells[readable | plain.str.fullmatch(_WITH_UNIT)]
    many = len(measures) > max(MOST_NUMBERED_LEVELS, 0.8 * len(cells))
    if many or 2 * column.isin(numeric).sum() > column.isin(cells).sum():
        odd = column[column.isin(cells[~readable])]
        other_way = ", or list the column under `categorical` or `ignore`" if optional else ""
        raise InputError(
            f"{path}, line {odd.index[0]}: {odd.iloc[0]!r} is not a plain number, though "
            f"column {column.name!r} mostly holds numbers. Mend the cell, or list it under "
            f"`missing`{other_way}."
        )
    return column


def _distinct_cells(column: pd.Series) -> pd.Series:
    cells = pd.Series(column.dropna().unique(), dtype=object)
    return cells[~cells.str.casefold().isin(MISSING_AMONG_NUMBERS)]
