"""Reading each subset's query."""

from pathlib import Path

from xai_audit.core.errors import InputError
from xai_audit.data.small_tables import rows_of


def read_queries(path: Path, encoding: str | None = None) -> dict[str, str]:
    queries = dict[str, str]()
    for place, (subset, query) in rows_of(path, ["subset", "query"], encoding):
        if queries.setdefault(subset, query) != query:
            raise InputError(f"{place}: a second query for {subset!r}.")
    return queries
