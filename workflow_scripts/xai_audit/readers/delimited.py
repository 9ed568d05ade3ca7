"""Splitting delimited text into rows, and refusing those that are damaged.

The plan finds headers through this, so it needs no pandas.
"""

import csv
import re
from collections.abc import Iterable, Iterator

from xai_audit.support.errors import InputError

SEPARATORS = ",;\t|"
NUMBER = re.compile(r"[+-]?\d*[.,]?\d+([eE][+-]?\d+)?")
ROWS_COMPARED = 1000
csv.field_size_limit(2**31 - 1)


def records(
    lines: Iterable[str], separator: str, skip_spaces: bool = True
) -> Iterator[tuple[list[str], list[str]]]:
    """Each record's cells, and the lines that it spans."""
    spanned: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            spanned.append(line)
            yield line

    for cells in csv.reader(remembered(), delimiter=separator, skipinitialspace=skip_spaces):
        yield cells, spanned.copy()
        spanned.clear()


def whole_rows(
    file: object,
    found: Iterable[tuple[list[str], list[str]]],
    separator: str,
    widths: range,
    line: int = 1,
) -> Iterator[tuple[int, list[str]]]:
    """The records that are not empty, each with its first line. Empty cells at a row's end may
    exceed `widths`."""
    usual: set[tuple[int, str]] = set()
    spanning = []
    for number, (cells, lines) in enumerate(found):
        if (len(lines) > 1 or lines[0].count('"') % 2) and _is_left_open(lines, separator):
            raise _unclosed(file, line)
        if "".join(cells).strip():
            if len(cells) < widths[0] or "".join(cells[widths[-1] :]).strip():
                raise _misfit(f"{file}, line {line}", len(cells), widths[-1], separator)
            if len(lines) > 1 and (rows := _as_rows(lines, separator, widths)):
                spanning.append((line, rows))
            elif number < ROWS_COMPARED:
                usual |= _shapes(cells)
            yield line, cells
        line += len(lines)
    for line, rows in spanning:
        # Two stray quotation marks make one valid cell of all the rows between them.
        if set.intersection(*({column for column, _ in row & usual} for row in rows)):
            raise _unclosed(file, line)


def _is_left_open(lines: list[str], separator: str) -> bool:
    text = re.sub(rf'" +(?=[{separator}\n]|$)', '"', "".join(lines))
    try:
        list(csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    return False


def _as_rows(lines: list[str], separator: str, widths: range) -> list[set[tuple[int, str]]]:
    """The lines of one record, if most of them could be rows of their own."""
    split = (line.replace('"', "").split(separator) for line in lines)
    rows = [_shapes(cells) for cells in split if len(cells) in widths]
    return rows if len(rows) > max(1, len(lines) / 2) else []


def _shapes(cells: list[str]) -> set[tuple[int, str]]:
    filled = ((column, text) for column, cell in enumerate(cells) if (text := cell.strip()))
    return {(column, "0" if NUMBER.fullmatch(text) else text) for column, text in filled}


def _unclosed(file: object, line: int) -> InputError:
    return InputError(
        f"{file}, line {line}: a quotation mark is not closed where its cell ends. Close it, or "
        "remove it."
    )


def _misfit(place: str, cells: int, width: int, separator: str) -> InputError:
    if cells > width:
        return InputError(
            f"{place}: more cells than the {width} of the header. A value that holds "
            f"{separator!r} must be in quotation marks."
        )
    return InputError(
        f"{place}: only {cells} of the header's {width} cells. Complete the row, or remove it if "
        "it is cut short or is a note."
    )
