"""The formats of tables that are not delimited text. Their libraries load only when needed."""

import csv
import io
import itertools
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xai_audit.readers.text import open_packed, open_text
from xai_audit.support.errors import InputError, listing, suggestion

if TYPE_CHECKING:
    import pandas as pd

LONGEST_LINE = 10_000_000
_FORMATS = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
}


def is_typed(path: Path) -> bool:
    return format_of(path) in ("parquet", "json")


def format_of(path: Path) -> str:
    found = (_FORMATS.get(suffix.lower()) for suffix in reversed(path.suffixes[-2:]))
    return next(filter(None, found), "delimited")


@lru_cache(maxsize=1)
def sheet_as_csv(path: Path, sheet: str | None, _changed: int) -> str:
    """So that a sheet is read by the very rules of a CSV file."""
    import python_calamine

    with open_packed(path, python_calamine.CalamineError) as (file, _):
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(file.read()))
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(
                f"{path} has no sheet {sheet!r}. {suggestion(sheet, book.sheet_names)}"
            )
        names = book.sheet_names if sheet is None else [sheet]
        filled = {
            name: found
            for name in names
            if (found := book.get_sheet_by_name(name, load_merged_cells=False)).height
        }
        if len(filled) > 1:
            raise InputError(
                f"{path} has several sheets: {listing(filled)}. Name one under `sheet`."
            )
        text = io.StringIO()
        for found in filled.values():
            rows = found.to_python(skip_empty_area=False)
            csv.writer(text).writerows(map(_as_typed, row) for row in rows)
    return text.getvalue()


def _as_typed(cell: Any) -> Any:
    """A longer whole number has been rounded, and must not pass for an exact one."""
    whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53
    return int(cell) if whole else cell


def read_typed(path: Path, encoding: str | None, every: int = 1) -> pd.DataFrame:
    """Parquet or JSON Lines, indexed by row or line from 1."""
    import pandas as pd
    import pyarrow

    if format_of(path) == "json":
        records = dict(json_lines(path, encoding, every))
        # As objects, since pandas would round long whole numbers beside a gap.
        return pd.DataFrame(list(records.values()), index=list(records), dtype=object)
    kept, seen = [], 0
    with open_parquet(path) as file:
        for batch in file.iter_batches(use_threads=False):
            kept.append(batch[-seen % every :: every])
            seen += len(batch)
        table = pyarrow.Table.from_batches(kept, file.schema_arrow)
        frame = table.to_pandas(use_threads=False, integer_object_nulls=True)
    frame = frame.reset_index(drop=not any(frame.index.names))
    return frame.set_axis(pd.RangeIndex(len(frame)) * every + 1)


def typed_columns(path: Path, encoding: str | None, most_lines: int | None = None) -> list[str]:
    """The names that `read_typed` would give, found without holding the rows."""
    if format_of(path) == "json":
        records = itertools.islice(json_lines(path, encoding), most_lines)
        return list(dict.fromkeys(name for _, record in records for name in record))
    with open_parquet(path) as file:
        schema = file.schema_arrow
    # pandas stores an index that only counts the rows as a description, and not as a column.
    indices = (schema.pandas_metadata or {}).get("index_columns", [])
    counters = [index["name"] for index in indices if isinstance(index, dict) and index["name"]]
    return [*counters, *(name for name in schema.names if not name.startswith("__index_level_"))]


@contextmanager
def open_parquet(path: Path) -> Iterator[Any]:
    import pyarrow.parquet

    with open_packed(path, pyarrow.ArrowException) as (file, _):
        # Its index is at its end, where a compressed file cannot be entered.
        plain = path.suffix.lower() in _FORMATS
        yield pyarrow.parquet.ParquetFile(file if plain else io.BytesIO(file.read()))


def json_lines(
    path: Path, encoding: str | None = None, every: int = 1
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line, one at a time, so that a file of any size fits in memory."""
    with open_text(path, encoding) as file:
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), start=1):
            if len(line) >= LONGEST_LINE:
                raise _not_json_lines(path, number, f"longer than {LONGEST_LINE:,} characters")
            if not line.strip() or (number - 1) % every:
                continue
            try:
                # Files that were joined have a byte-order mark within.
                content = json.loads(line.removeprefix("\ufeff"))
            except (ValueError, RecursionError) as error:
                reason = re.sub(r": line 1 | \(char \d+\)", " ", str(error)).strip()
                raise _not_json_lines(path, number, f"not valid JSON ({reason})") from error
            if not isinstance(content, dict):
                raise _not_json_lines(path, number, "not a JSON object")
            yield number, content


def _not_json_lines(path: Path, line: int, why: str) -> InputError:
    return InputError(f"{path}, line {line}: {why}. JSON Lines needs one whole object per line.")
