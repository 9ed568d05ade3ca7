"""The cells of delimited text, or of a sheet, as columns of text."""

import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute
import pyarrow.csv

from xai_audit.readers.delimited import records, whole_rows
from xai_audit.readers.header import Dialect, Header, open_table
from xai_audit.support.arrays import Array

BLOCK_CHARACTERS = 4_000_000
BATCH_ROWS = 20_000


def read_text_columns(
    path: Path, dialect: Dialect, header: Header, wanted: list[str]
) -> tuple[pd.DataFrame, bool]:
    """Indexed by line, with NaN for an empty cell; and whether the last line lacks its end."""
    schema = pyarrow.schema(dict.fromkeys(header.names, pyarrow.large_string()))
    tables, lines = [schema.empty_table().select(wanted)], [np.zeros(0, int)]
    unfinished, seen = False, 0
    with open_table(path, dialect, skipping=header.last_line) as file:

        def blocks() -> Iterator[str]:
            nonlocal unfinished
            while block := file.read(BLOCK_CHARACTERS) + file.readline():
                unfinished = not block.endswith("\n")
                yield block

        for table, at in _batches(path, blocks(), header, schema):
            kept = np.arange(-seen % dialect.every, len(at), dialect.every)
            seen += len(at)
            table = table.select(wanted)
            tables.append(table.take(kept) if dialect.every > 1 else table)
            lines.append(at[kept])
    frame = pyarrow.concat_tables(tables).to_pandas(use_threads=False)
    return frame.set_axis(np.concatenate(lines)), unfinished


def _batches(
    path: Path, blocks: Iterator[str], header: Header, schema: pyarrow.Schema
) -> Iterator[tuple[pyarrow.Table, Array]]:
    """Arrow splits the blocks for as long as each line is one whole row. It cannot name lines, so
    from the first block that is otherwise, the rows are taken one by one."""
    line = header.last_line + 1
    for block in blocks:
        spaced = ' "' in block and bool(re.search(rf'(?m)(^|[{header.separator}]) +"', block))
        if spaced or (table := _one_row_per_line(block, header, schema)) is None:
            break
        filled = _filled(table)
        yield table if filled.all() else table.filter(filled), line + np.flatnonzero(filled)
        line += len(table)
    else:
        return
    rest = itertools.chain.from_iterable(map(io.StringIO, itertools.chain([block], blocks)))
    found = records(rest, header.separator, spaced)
    rows = whole_rows(path, found, header.separator, header.widths, line)
    for batch in itertools.batched(rows, BATCH_ROWS, strict=False):
        at, cells = zip(*batch, strict=True)
        # The names lead, so that a column which no row reaches is there too.
        columns = itertools.islice(itertools.zip_longest(header.names, *cells), len(schema))
        texts = {name: [cell or None for cell in column] for name, *column in columns}
        yield pyarrow.table(texts, schema), np.array(at)


def _one_row_per_line(block: str, header: Header, schema: pyarrow.Schema) -> pyarrow.Table | None:
    content = block.encode()
    try:
        table = pyarrow.csv.read_csv(
            pyarrow.BufferReader(content),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(content) + 1, column_names=header.names
            ),
            pyarrow.csv.ParseOptions(delimiter=header.separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=schema, null_values=[""], strings_can_be_null=True
            ),
        )
    except pyarrow.ArrowInvalid:
        return None
    last = content.rfind(b"\n", 0, -1) + 1
    whole = len(table) == content.count(b"\n", 0, last) + 1 and not content.count(b'"', last) % 2
    return table if whole else None


def _filled(table: pyarrow.Table) -> Array:
    filled = np.zeros(len(table), bool)
    for column in table.columns:
        if not filled.all():
            filled |= ~pyarrow.compute.utf8_is_space(column).fill_null(True).to_numpy()
    return filled
