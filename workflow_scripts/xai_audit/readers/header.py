"""Finding a delimited file's header by the names that it must hold.

This needs no pandas, so the plan can refuse a missing column before any job starts.
"""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, TextIO
from unicodedata import normalize

from xai_audit.readers.delimited import NUMBER, SEPARATORS, records
from xai_audit.readers.formats import format_of, is_typed, sheet_as_csv, typed_columns
from xai_audit.readers.text import open_text
from xai_audit.support.errors import InputError, suggestion

HEADER_WITHIN_LINES, HEADER_WITHIN_CHARACTERS = 50, 500_000
_POSITION = re.compile(r"(?i)last|-1|(?:column ?)?(\d+)")
UNNAMED = "(unnamed column {})"


@dataclass(frozen=True)
class Dialect:
    """What a file cannot always tell about itself."""

    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    missing: list[str] | None = None
    header: bool | list[str] | None = None
    sheet: str | None = None
    every: int = 1


@dataclass(frozen=True)
class Header:
    names: list[str]
    separator: str = ","
    last_line: int = 0
    spelt: list[str] = field(default_factory=list)
    """The names as the file has them."""

    @property
    def widths(self) -> range:
        """How many cells a row may have. It need not reach the unnamed columns at the end."""
        return range(_width(self.spelt), len(self.names) + 1)

    def naming(self, table: object, wanted: Iterable[str]) -> Header:
        """The wanted columns get those names, whatever their letter case in the file."""
        if not self.names:
            raise InputError(f"{table} is empty.")
        names = [name or UNNAMED.format(number) for number, name in enumerate(self.names, start=1)]
        for name in wanted:
            names[find_name(table, names, name)] = name
        for name, times in Counter(names).items():
            if times > 1:
                raise InputError(f"{table} has {times} columns named {name!r}. Rename all but one.")
        return replace(self, names=names, spelt=self.names)


def read_header(
    path: Path, dialect: Dialect, required: Sequence[str], named: Sequence[str] = ()
) -> Header:
    if is_typed(path):
        header = Header([name.strip() for name in typed_columns(path, dialect.encoding)])
    else:
        header = _find_header(path, dialect, required)
    return header.naming(path, [*required, *named])


@contextmanager
def open_table(path: Path, dialect: Dialect, skipping: int = 0) -> Iterator[TextIO]:
    with (
        io.StringIO(sheet_as_csv(path, dialect.sheet, path.stat().st_ctime_ns), newline=None)
        if format_of(path) == "excel"
        else open_text(path, dialect.encoding)
    ) as file:
        for _ in range(skipping):
            file.readline()
        yield file


def find_name(table: object, names: list[str], name: str) -> int:
    if name in names:
        return names.index(name)
    alike = [position for position, other in enumerate(names) if name_key(other) == name_key(name)]
    if not alike and (position := _POSITION.fullmatch(name)):
        number = int(position[1] or _width(["" if is_unnamed(n) else n for n in names]))
        alike = [number - 1] if 0 < number <= len(names) else []
    if not alike:
        raise InputError(f"{table} has no column {name!r}. {suggestion(name, names)}")
    if len(alike) > 1:
        raise InputError(f"{table} has several columns named like {name!r}.")
    return alike[0]


def is_unnamed(name: object) -> bool:
    return str(name).startswith(UNNAMED.partition("{")[0])


def name_key(name: str) -> str:
    """Equal for the spellings of one column's name."""
    return re.sub(r"[\s_-]+", " ", normalize("NFC", name)).strip().casefold()


def _find_header(path: Path, dialect: Dialect, required: Sequence[str]) -> Header:
    with open_table(path, dialect) as file:
        lines = file.readlines(HEADER_WITHIN_CHARACTERS)[:HEADER_WITHIN_LINES]
    if not "".join(lines).strip():
        raise InputError(f"{path} is empty.")
    if "\0" in lines[0]:
        raise InputError(f"{path} is not UTF-8 text. Save it as such, or set `encoding`.")

    wanted = {name_key(name) for name in required if not _POSITION.fullmatch(name)}

    def hits(row: Header) -> int:
        return len(wanted.intersection(map(name_key, row.names)))

    rows = [row for mark in SEPARATORS for row in _candidates(lines, mark)]
    # Under the wrong separator, decimal commas give many cells, but few that are numbers.
    best = max(rows, key=lambda row: (hits(row), sum(_numbers_in(row)), _width(row.names)))
    rows = [row for row in rows if row.separator == best.separator]
    # A title above the header can hold a required name too, and so can a label below it.
    widest = max(_width(row.names) for row in rows if hits(row) == hits(best))
    first, *below = (row for row in rows if 2 * _width(row.names) >= widest)
    if dialect.header not in (None, True):
        return _without_header(path, first, dialect.header)
    if dialect.header is None and required and _looks_like_data(first, below):
        if _POSITION.fullmatch(target := required[0]):
            return _without_header(path, first, None)
        if name_key(target) not in map(name_key, first.names):
            raise InputError(
                f"{path} has no column {target!r}, and seems to have no header. Name the target "
                "as `last` or by its number from 1, or list the columns' names under `header`."
            )
    wide = (row for row in rows if hits(row) == hits(best) and 2 * _width(row.names) > widest)
    return next(wide, best)


def _without_header(path: Path, first: Header, given: bool | list[str] | None) -> Header:
    """Names for a file whose `first` row is data already."""
    names = [f"column{number}" for number in range(1, len(first.names) + 1)]
    if isinstance(given, list) and len(names := given) != len(first.names):
        raise InputError(
            f"`header` lists {len(names)} names, but {path} has {len(first.names)} columns."
        )
    return Header(names, first.separator, first.last_line - 1 - "".join(first.names).count("\n"))


def _looks_like_data(first: Header, below: list[Header]) -> bool:
    """Whether it has numbers just where a later line has, and they do not count the columns."""
    numbers, *others = map(_numbers_in, (first, *below))
    counts = ([str(start + n) for n in range(len(numbers))] for start in (0, 1))
    return any(numbers) and numbers in others and first.names not in counts


def _numbers_in(record: Header) -> list[bool]:
    return [bool(NUMBER.fullmatch(cell)) for cell in record.names]


def _width(names: list[str]) -> int:
    return max((number for number, name in enumerate(names, start=1) if name), default=0)


def _candidates(lines: list[str], separator: str) -> Iterator[Header]:
    last_line = 0
    for cells, spanned in records(lines, separator):
        last_line += len(spanned)
        yield Header([cell.strip() for cell in cells], separator, last_line)


def text_columns(
    path: Path, roles: Sequence[str | None], ignore: list[str], encoding: str | None
) -> list[str]:
    """Those of a corpus that have a name and no other role."""
    if not (named := list(filter(None, roles))) and (name := only_column(path, encoding)):
        return [name]
    names = read_header(path, Dialect(encoding), named, ignore).names
    return [name for name in names if name not in (*named, *ignore) and not is_unnamed(name)]


def only_column(path: Path, encoding: str | None) -> str | None:
    """Its name, if the first line of a corpus has no separator."""
    if format_of(path) != "delimited":
        return None
    with open_text(path, encoding) as file:
        name = file.readline(1000).strip().strip('"')
    return None if set(name) & set(",;|\t=#") else name
