"""Finding a delimited file's header by the names that it must hold.

This needs no pandas, so the plan can refuse a missing column before any job starts.
"""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal
from unicodedata import normalize

from xai_audit.core.errors import InputError, suggestion
from xai_audit.data.text import open_text

SEPARATORS = ",;\t|"
NOT_TEXT = (".zip", ".xlsx", ".xls", ".ods", ".parquet", ".feather")
HEADER_WITHIN_LINES = 50
UNNAMED = "(unnamed column {})"


@dataclass(frozen=True)
class Dialect:
    """What a file cannot always tell about itself."""

    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    missing: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Header:
    names: list[str]
    separator: str
    last_line: int


def read_header(
    path: Path, dialect: Dialect, required: Sequence[str], named: Sequence[str] = ()
) -> Header:
    """Columns that the arguments name get those names, whatever their letter case in the file."""
    header = _find_header(path, dialect, required)
    return replace(header, names=_adopt_names(path, header.names, [*required, *named]))


def is_unnamed(name: object) -> bool:
    return str(name).startswith(UNNAMED.partition("{")[0])


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", normalize("NFC", name)).strip().casefold()


def _find_header(path: Path, dialect: Dialect, required: Sequence[str]) -> Header:
    if path.suffix.lower() in NOT_TEXT:
        raise InputError(f"{path} is not a text file. Export or unpack the table as CSV.")
    with open_text(path, dialect.encoding) as file:
        lines = list(itertools.islice(file, HEADER_WITHIN_LINES))
    if not "".join(lines).strip():
        raise InputError(f"{path} is empty.")
    if "\0" in lines[0]:
        raise InputError(f"{path} is not UTF-8 text. Save it as such, or set `encoding`.")

    def hits(header: Header) -> int:
        return len(set(map(_key, required)) & set(map(_key, header.names)))

    headers = [header for mark in SEPARATORS for header in _records(lines, mark)]
    if not headers:
        raise InputError(f"{path} does not look like a table of comma-separated values.")
    widest = max(headers, key=lambda header: (hits(header), _width(header)))
    # A title above the header can hold a required name too, and so can a label below it.
    return (
        next(
            header
            for header in headers
            if (header.separator, hits(header)) == (widest.separator, hits(widest))
            and 2 * _width(header) > _width(widest)
        )
        if _width(widest)
        else widest
    )


def _width(header: Header) -> int:
    return max((number for number, name in enumerate(header.names, start=1) if name), default=0)


def _records(lines: list[str], separator: str) -> Iterable[Header]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield Header([cell.strip() for cell in cells], separator, reader.line_num)
    except csv.Error:
        return  # Under the wrong separator, a long line can be one cell past the module's limit.


def _adopt_names(path: Path, found: list[str], wanted: Iterable[str]) -> list[str]:
    names = [name or UNNAMED.format(number) for number, name in enumerate(found, start=1)]
    for name in wanted:
        alike = [position for position, other in enumerate(names) if _key(other) == _key(name)]
        if not alike:
            raise InputError(f"{path} has no column {name!r}. {suggestion(name, names)}")
        if name not in names:
            if len(alike) > 1:
                raise InputError(f"{path} has several columns named like {name!r}.")
            names[alike[0]] = name
    for name, times in Counter(names).items():
        if times > 1:
            raise InputError(f"{path} has {times} columns named {name!r}. Rename all but one.")
    return names
