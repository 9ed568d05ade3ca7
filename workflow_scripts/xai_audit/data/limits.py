"""Refusing a table that is too large, before it is read."""

import itertools
import math
import os
from collections.abc import Sequence
from pathlib import Path

from xai_audit.core.errors import InputError
from xai_audit.data.formats import format_of, open_parquet, typed_columns
from xai_audit.data.header import Dialect, read_header
from xai_audit.data.text import open_bytes

MOST_ROWS = 50_000_000
MOST_COLUMNS = 5_000
MOST_CLASSES = 1000
# The peak of reading and splitting, per cell.
BYTES_PER_CELL = 50
SAMPLED_LINES = 5000


def check_table(
    path: Path,
    dialect: Dialect,
    required: Sequence[str],
    named: Sequence[str],
    ignored: int,
    memory_mb: float | None,
) -> None:
    """That it has the columns which are required or named, and is not too large."""
    if format_of(path) == "json":
        # Only the whole of a JSON file tells all its columns, so its size comes first.
        columns = typed_columns(path, dialect.encoding, SAMPLED_LINES)
        check_size(path, len(columns) - ignored, dialect.every, memory_mb)
    columns = read_header(path, dialect, required, named).names
    check_size(path, len(columns) - ignored, dialect.every, memory_mb)


def check_size(path: Path, columns: int, every: int, memory_mb: float | None) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"{path} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "List some under `ignore`."
        )
    rows = rows_in(path)
    memory_mb = memory_mb or os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e6
    needed_mb = rows * columns * BYTES_PER_CELL / 1e6
    if (excess := max(rows / MOST_ROWS, needed_mb / memory_mb)) > every:
        why = f"they need about {needed_mb / every:,.0f} MB of the {memory_mb:,.0f} MB given"
        if rows / every > MOST_ROWS:
            why = f"the limit is {MOST_ROWS:,}"
        advice = f"Set `every: {math.ceil(excess)}` to read fewer."
        raise InputError(f"{path} has about {rows:,} rows, and {why}. {advice}")


def rows_in(path: Path) -> int:
    """Estimated from the first lines. For a compressed file, or a workbook, it may be too low."""
    if format_of(path) == "excel":
        return 0
    if format_of(path) == "parquet":
        with open_parquet(path) as file:
            return int(file.metadata.num_rows)
    with open_bytes(path) as file:
        lines = list(itertools.islice(file, SAMPLED_LINES))
    return max(len(lines), round(len(lines) * path.stat().st_size / max(1, sum(map(len, lines)))))
