"""Reading CSV and its kin as people save them. The header is found by the names it must hold."""

import csv
import itertools
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pandas as pd

from xai_audit.core.errors import InputError, suggestion
from xai_audit.data.columns import tidy, to_numbers, writes_decimal_commas
from xai_audit.data.text import open_text

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 50
UNNAMED = "(unnamed column {})"


@dataclass(frozen=True)
class Dialect:
    """What a file cannot always tell about itself."""

    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    missing: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Header:
    names: list[str]
    separator: str
    last_line: int


def read_delimited(
    path: Path,
    dialect: Dialect,
    required: Sequence[str],
    text: Collection[str] = (),
    ignore: Collection[str] = (),
    verbatim: Collection[str] = (),
) -> pd.DataFrame:
    """A file's cells, indexed by line number, in columns of floats or of text.

    Columns that the arguments name get those names, whatever their letter case in the file.
    `text` columns are never numbers, and in `verbatim` ones no word stands for a missing value.
    """
    header = _find_header(path, dialect, required)
    names = _adopt_names(path, header.names, [*required, *text, *ignore, *verbatim])
    as_text = {*text, *verbatim, *ignore}

    def read(decimal: str) -> pd.DataFrame:
        frame = _parse(path, dialect, header, names, as_text, decimal)
        for name in names:
            frame[name] = tidy(frame[name], None if name in verbatim else dialect.missing)
        return frame.dropna(how="all").drop(columns=list(ignore))

    decimal = dialect.decimal or "."
    frame = read(decimal)
    candidates = [name for name in frame if name not in as_text]
    if dialect.decimal is None and writes_decimal_commas(path, frame[candidates]):
        decimal = ","
        frame = read(decimal)
    for name in candidates:
        frame[name] = to_numbers(path, frame[name], decimal)
    if frame.empty:
        raise InputError(f"{path} has a header but no rows.")
    return frame.drop(columns=[n for n in candidates if is_unnamed(n) and frame[n].isna().all()])


def is_unnamed(name: object) -> bool:
    return str(name).startswith(UNNAMED.partition("{")[0])


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name).strip().casefold()


def _find_header(path: Path, dialect: Dialect, required: Sequence[str]) -> _Header:
    with open_text(path, dialect.encoding) as file:
        lines = list(itertools.islice(file, HEADER_WITHIN_LINES))
    if not "".join(lines).strip():
        raise InputError(f"{path} is empty.")
    if "\0" in lines[0]:
        raise InputError(f"{path} is not UTF-8 text. Save it as such, or set `encoding`.")

    def fit(header: _Header) -> tuple[int, int]:
        keys = set(map(_key, header.names))
        # A title can hold a required name too, but has fewer cells than the header below it.
        return sum(_key(name) in keys for name in required), len(header.names)

    headers = [header for mark in SEPARATORS for header in _records(lines, mark)]
    if not headers:
        raise InputError(f"{path} does not look like a table of comma-separated values.")
    return max(headers, key=lambda header: (*fit(header), any(header.names[-1:])))


def _records(lines: list[str], separator: str) -> Iterable[_Header]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield _Header([cell.strip() for cell in cells], separator, reader.line_num)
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


def _parse(
    path: Path, dialect: Dialect, header: _Header, names: list[str], text: set[str], decimal: str
) -> pd.DataFrame:
    with open_text(path, dialect.encoding) as file, warnings.catch_warnings():
        # pandas only warns when it discards the surplus cells of the first row.
        warnings.simplefilter("error", pd.errors.ParserWarning)
        for _ in range(header.last_line):
            file.readline()
        try:
            frame = pd.read_csv(
                file,
                sep=header.separator,
                names=names,
                index_col=False,
                dtype=dict.fromkeys(text, str),
                decimal=decimal,
                float_precision="round_trip",
                keep_default_na=False,
                na_values=["", *dialect.missing],
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
            )
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            raise InputError(_malformed(path, header, str(error))) from error
    frame.index += header.last_line + 1
    return frame


def _malformed(path: Path, header: _Header, complaint: str) -> str:
    if quote := re.search(r"EOF inside string starting at row (\d+)", complaint):
        line = header.last_line + 1 + int(quote[1])
        return f"{path}, line {line}: a quotation mark is never closed."
    long_row = re.search(r"in line (\d+)", complaint)
    line = header.last_line + (int(long_row[1]) if long_row else 1)
    return (
        f"{path}, line {line}: more cells than the {len(header.names)} of the header. "
        f"A value that holds {header.separator!r} must be in quotation marks."
    )
