"""The formats of tables that are not delimited text. Their libraries load only when needed."""

import csv
import io
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from xai_audit.core.errors import InputError, listing, suggestion
from xai_audit.data.text import open_bytes, open_text

if TYPE_CHECKING:
    import pandas as pd

_FORMATS: dict[str, Literal["excel", "parquet", "json"]] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
}


def format_of(path: Path) -> str:
    found = (_FORMATS.get(suffix.lower()) for suffix in reversed(path.suffixes[-2:]))
    return next(filter(None, found), "delimited")


def sheet_as_csv(path: Path, sheet: str | None) -> str:
    """So that a sheet is read by the very rules of a CSV file."""
    return _sheet_as_csv(path, sheet, path.stat().st_ctime_ns)


@lru_cache(maxsize=1)
def _sheet_as_csv(path: Path, sheet: str | None, _changed: int) -> str:
    import python_calamine

    with open_bytes(path, python_calamine.CalamineError) as file:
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
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def read_typed(path: Path, encoding: str | None, every: int = 1) -> "pd.DataFrame":
    """Parquet or JSON Lines, indexed by row or line from 1."""
    import pandas as pd

    if format_of(path) == "parquet":
        import pyarrow

        with open_bytes(path, pyarrow.ArrowException) as file:
            frame = pd.read_parquet(io.BytesIO(file.read()), use_threads=False)
        frame = frame.reset_index(drop=not any(frame.index.names))
        return frame.set_axis(pd.RangeIndex(1, len(frame) + 1)).iloc[::every]
    records = dict(_records(path, encoding, every))
    return pd.DataFrame.from_records(list(records.values()), index=list(records))


def _records(path: Path, encoding: str | None, every: int) -> Any:
    import json

    with open_text(path, encoding) as file:
        for number, line in enumerate(file, start=1):
            if line.strip() and (number - 1) % every == 0:
                try:
                    record = json.loads(line)
                except ValueError:
                    record = None
                if not isinstance(record, dict):
                    raise InputError(
                        f"{path}, line {number}: JSON Lines needs one whole object per line."
                    )
                yield number, record
