"""Refusing a table that is too large, before it is read."""

import itertools
import math
import os
from pathlib import Path

from xai_audit.core.errors import InputError
from xai_audit.data.formats import format_of
from xai_audit.data.text import open_bytes

MOST_ROWS, MOST_COLUMNS = 50_000_000, 5_000
# The peak of reading and splitting, per cell.
BYTES_PER_CELL = 50
SAMPLED_LINES = 20_000


def check_size(path: Path, columns: int, every: int, memory_mb: float | None) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"{path} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. List some under "
            f"`ignore`."
        )
    rows = rows_in(path)
    memory_mb = memory_mb or os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e6
    needed_mb = rows * columns * BYTES_PER_CELL / 1e6
    if (excess := max(rows / MOST_ROWS, needed_mb / memory_mb)) > every:
        why = (
            f"the limit is {MOST_ROWS:,}"
            if rows / every > MOST_ROWS
            else f"they need about {needed_mb / every:,.0f} MB of the {memory_mb:,.0f} MB given"
        )
        raise InputError(
            f"{path} has about {rows:,} rows, and {why}. Set `every: {math.ceil(excess)}` to read "
            f"fewer."
        )


def rows_in(path: Path) -> int:
    """Estimated from the first lines. For a compressed file, or a workbook, it may be too low."""
    if format_of(path) == "excel":
        return 0
    if path.suffix.lower() in (".parquet", ".pq"):
        import pyarrow.parquet

        return int(pyarrow.parquet.read_metadata(path).num_rows)
    with open_bytes(path) as file:
        lines = list(itertools.islice(file, SAMPLED_LINES))
    return max(len(lines), round(len(lines) * path.stat().st_size / max(1, sum(map(len, lines)))))
