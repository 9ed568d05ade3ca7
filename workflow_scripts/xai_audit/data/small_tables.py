"""Reading a few columns of text from a CSV file. The plan does this, so it needs no pandas."""

import csv
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from xai_audit.core.errors import InputError
from xai_audit.data.header import Dialect, read_header
from xai_audit.data.text import open_text


def rows_of(
    path: Path, columns: Sequence[str], encoding: str | None
) -> Iterator[tuple[str, list[str]]]:
    """Each row's place in the file, and its cells in these columns, of which none is empty."""
    header = read_header(path, Dialect(encoding), columns)
    empty = True
    with open_text(path, encoding) as file:
        lines = itertools.islice(file, header.last_line, None)
        reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True)
        for cells in reader:
            place = f"{path}, line {header.last_line + reader.line_num}"
            row = dict(zip(header.names, map(str.strip, cells), strict=False))
            wanted = [row.get(column, "") for column in columns]
            if "".join(cells[len(header.names) :]).strip():
                raise InputError(
                    f"{place}: more cells than the header has. A {columns[-1]} that holds "
                    f"{header.separator!r} must be in quotation marks."
                )
            if not any(wanted):
                continue
            if not all(wanted):
                raise InputError(f"{place}: a row needs both a {' and a '.join(columns)}.")
            if "\n" in "".join(wanted):
                raise InputError(f"{place}: a cell spans lines. Is a quotation mark left open?")
            empty = False
            yield place, wanted
    if empty:
        raise InputError(f"{path} has a header but no rows.")
