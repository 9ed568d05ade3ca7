"""Refusing a table that is too large, before it is read. This needs no pandas."""

import io
import math
import os
import resource
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from xai_audit.readers.formats import format_of, open_parquet, typed_columns
from xai_audit.readers.header import Dialect, read_header
from xai_audit.readers.text import open_packed
from xai_audit.support.errors import InputError

MOST_ROWS = 50_000_000
MOST_COLUMNS = 5_000
MOST_CLASSES = 1000
# The peak of reading and splitting, per cell.
BYTES_PER_CELL = 50
# The peak of loading a workbook, per byte that it unpacks to.
BYTES_PER_SHEET_BYTE = 4
SAMPLED_LINES = 5000
SAMPLED_BYTES, MOST_UNPACKED_BYTES = 4_000_000, 1_000_000_000
CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def check_table(
    path: Path,
    dialect: Dialect,
    required: Sequence[str],
    named: Sequence[str] | None,
    ignored: int,
    memory_mb: float | None = None,
) -> None:
    """That it is not too large, and has the columns which are required or named. With `named`
    None, a JSON file is not read through to find them."""
    memory_mb = min(memory_mb or math.inf, *(limit / 1e6 for limit in _memory_limits()))
    if format_of(path) == "excel":
        _check_workbook(path, memory_mb)
    if format_of(path) == "json":
        # Only the whole of a JSON file tells all its columns, so its size comes first.
        columns = typed_columns(path, dialect.encoding, SAMPLED_LINES)
        check_size(path, _rows_in(path), len(columns) - ignored, dialect.every, memory_mb)
        if named is None:
            return
    columns = read_header(path, dialect, required, named or []).names
    check_size(path, _rows_in(path), len(columns) - ignored, dialect.every, memory_mb)


def check_size(
    source: Path | str, rows: int, columns: int, every: int = 1, memory_mb: float | None = None
) -> None:
    """`source` is a file, or the name of a table in memory."""
    is_file, memory_mb = isinstance(source, Path), memory_mb or min(_memory_limits()) / 1e6
    if columns > MOST_COLUMNS:
        advice = "List some under `ignore`." if is_file else "Give fewer."
        raise InputError(
            f"{source} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. {advice}"
        )
    needed_mb = rows * columns * BYTES_PER_CELL / 1e6
    if (excess := max(rows / MOST_ROWS, needed_mb / memory_mb)) > every:
        why = f"they need about {needed_mb / every:,.0f} MB of the {memory_mb:,.0f} MB given"
        if rows / every > MOST_ROWS:
            why = f"the limit is {MOST_ROWS:,}"
        advice = f"Set `every: {math.ceil(excess)}` to read fewer." if is_file else "Give a sample."
        raise InputError(f"{source} has about {rows:,} rows, and {why}. {advice}")


@contextmanager
def within_memory() -> Iterator[None]:
    """For a table that takes more than was estimated."""
    try:
        yield
    except MemoryError as error:
        raise InputError(
            f"The table does not fit into the {min(_memory_limits()) / 1e6:,.0f} MB of memory "
            "given. Set `every` to read fewer rows, or list columns under `ignore`."
        ) from error


def _memory_limits() -> Iterator[int]:
    """In bytes: the machine's, `ulimit`'s, and those of our cgroups and their parents."""
    yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            yield limit
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else []:
        _, controller, group = line.split(":", 2)
        name = "memory.limit_in_bytes" if controller else "memory.max"
        for folder in (own := Path(group.lstrip("/")), *own.parents):
            with suppress(OSError, ValueError):
                yield int((CGROUPS / controller / folder / name).read_text())


def _check_workbook(path: Path, memory_mb: float) -> None:
    with open_packed(path) as (file, _):
        content = file.read()
    size = len(content)
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = max((member.file_size for member in archive.infolist()), default=0)
    if (needed_mb := size * BYTES_PER_SHEET_BYTE / 1e6) > memory_mb:
        raise InputError(
            f"{path} needs about {needed_mb:,.0f} MB of the {memory_mb:,.0f} MB given, since a "
            "sheet is loaded whole. Save it as CSV, of which `every` can read a part."
        )


def _rows_in(path: Path) -> int:
    """Estimated from the lines that the file's first bytes unpack to."""
    if format_of(path) == "excel":
        return 0
    if format_of(path) == "parquet":
        with open_parquet(path) as file:
            return int(file.metadata.num_rows)
    lines = unpacked = 0
    with open_packed(path) as (file, packed):
        while block := file.read(SAMPLED_BYTES // 4):
            lines += block.count(b"\n") or block.count(b"\r")
            unpacked += len(block)
            if packed.tell() >= SAMPLED_BYTES or unpacked >= MOST_UNPACKED_BYTES:
                return round(lines * path.stat().st_size / packed.tell())
    return lines
