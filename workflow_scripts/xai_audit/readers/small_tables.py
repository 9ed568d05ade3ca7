"""Reading a few columns of text from a CSV file. The plan does this, so it needs no pandas."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from xai_audit.readers.delimited import records, whole_rows
from xai_audit.readers.header import Dialect, open_table, read_header
from xai_audit.support.errors import InputError


def rows_of(
    path: Path, columns: Sequence[str], encoding: str | None
) -> Iterator[tuple[str, list[str]]]:
    """Each row's place in the file, and its cells in these columns, of which none is empty."""
    header = read_header(path, dialect := Dialect(encoding), columns)
    with open_table(path, dialect, skipping=header.last_line) as file:
        found = records(file, header.separator)
        rows = list(whole_rows(path, found, header.separator, header.widths, header.last_line + 1))
    if not rows:
        raise InputError(f"{path} has a header but no rows.")
    for line, cells in rows:
        place = f"{path}, line {line}"
        wanted = [cells[header.names.index(column)].strip() for column in columns]
        if not all(wanted):
            raise InputError(f"{place}: a row needs both a {' and a '.join(columns)}.")
        if "\n" in "".join(wanted):
            raise InputError(f"{place}: a cell spans lines. Is a quotation mark left open?")
        yield place, wanted
