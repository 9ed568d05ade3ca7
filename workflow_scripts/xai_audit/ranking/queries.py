"""Reading each subset's query."""

from pathlib import Path

from xai_audit.readers.small_tables import rows_of
from xai_audit.support.errors import InputError


def read_queries(path: Path, encoding: str | None = None) -> dict[str, str]:
    queries = dict[str, str]()
    for place, (subset, query) in rows_of(path, ["subset", "query"], encoding):
        if queries.setdefault(subset, query) != query:
            raise InputError(f"{place}: a second query for {subset!r}.")
    return queries
