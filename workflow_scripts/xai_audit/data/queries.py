"""Reading each subset's query. The plan does this, so it needs no pandas."""

import csv
import itertools
from pathlib import Path

from xai_audit.core.errors import InputError
from xai_audit.data.header import Dialect, read_header
from xai_audit.data.text import open_text


def read_queries(path: Path, encoding: str | None = None) -> dict[str, str]:
    header, queries = read_header(path, Dialect(encoding), ["subset", "query"]), dict[str, str]()
    with open_text(path, encoding) as file:
        lines = itertools.islice(file, header.last_line, None)
        reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True)
        for cells in reader:
            place = f"{path}, line {header.last_line + reader.line_num}"
            row = dict(zip(header.names, map(str.strip, cells), strict=False))
            subset, query = row.get("subset"), row.get("query")
            if "".join(cells[len(header.names) :]).strip():
                raise InputError(
                    f"{place}: more cells than the header has. A query that holds "
                    f"{header.separator!r} must be in quotation marks."
                )
            if not subset and not query:
                continue
            if not subset or not query:
                raise InputError(f"{place}: a row needs both a subset and a query.")
            if "\n" in query:
                raise InputError(f"{place}: a query spans lines. Is a quotation mark left open?")
            if queries.setdefault(subset, query) != query:
                raise InputError(f"{place}: a second query for {subset!r}.")
    if not queries:
        raise InputError(f"{path} has a header but no rows.")
    return queries
