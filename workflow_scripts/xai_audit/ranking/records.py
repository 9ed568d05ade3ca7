"""Reading papers from JSON Lines: Semantic Scholar's records, or Kaggle's arXiv snapshot."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from xai_audit.ranking.papers import FIELDS, Paper
from xai_audit.readers.formats import json_lines
from xai_audit.support.errors import InputError

LARGEST_NUMBER = 10**12
_OTHER_NAMES = {"id": "paperId", "abstract": "paperAbstract", "n_citations": "citationCount"}


@dataclass(frozen=True)
class Record:
    """One line. Its fields are checked only when asked for, since most lines may be skipped."""

    path: Path
    line: int
    content: dict[str, Any]

    @property
    def id(self) -> str | None:
        given = self._get("id")
        # A column of ids with a gap in it comes out of pandas as floats.
        if isinstance(given, float):
            return str(given).removesuffix(".0")
        return None if given is None else str(given).strip()

    @property
    def categories(self) -> list[str]:
        given = self._get("categories")
        if isinstance(given, str):
            return given.replace(",", " ").split()
        if not isinstance(given, list | None) or not all(
            type(c) in (str, int) for c in given or []
        ):
            raise self._fault("categories", given, "a list of names")
        return [str(category).strip() for category in given or []]

    @cached_property
    def paper(self) -> Paper:
        given = {field: self._get(field) for field in FIELDS}
        if "authors_parsed" in self.content or "journal-ref" in self.content:
            given |= self._from_arxiv()
        checked = {field: self._checked(field, value) for field, value in given.items()}
        return {field: value for field, value in checked.items() if value is not None}

    def _get(self, name: str) -> Any:
        return self.content.get(name, self.content.get(_OTHER_NAMES.get(name, name)))

    def _from_arxiv(self) -> dict[str, Any]:
        content = self.content
        texts = {"title": "title", "abstract": "abstract", "venue": "journal-ref"}
        try:
            found = {
                f: " ".join(content[key].split()) for f, key in texts.items() if content.get(key)
            }
            names = content.get("authors_parsed") or []
            authors = [" ".join(filter(None, [*name[1:2], name[0], *name[2:3]])) for name in names]
            date = content["versions"][0]["created"] if content.get("versions") else ""
            year = re.search(r"\d{4}", date or content.get("update_date") or "")
        except (AttributeError, LookupError, TypeError) as error:
            raise InputError(f"{self.place}: not a record of the arXiv snapshot.") from error
        return {**found, "authors": authors or content.get("authors"), "year": year and year[0]}

    def _checked(self, field: str, value: Any) -> Any:
        """By hand, since pydantic takes twice as long for a record."""
        # NaN is how pandas writes a missing value, whatever its type.
        if value is None or value != value:
            return None
        if field in ("year", "n_citations"):
            if isinstance(value, str) and re.fullmatch(r"\s*\d{0,13}(\.0)?\s*", value):
                value = float(value) if value.strip() else None
            if value is None or (
                type(value) in (int, float) and abs(value) < LARGEST_NUMBER and not value % 1
            ):
                return value and int(value)
            raise self._fault(field, value, "a whole number")
        if field == "authors":
            listed = re.split(r"\s*(?:[,;]|\band\b)\s*", value) if isinstance(value, str) else value
            if isinstance(listed, list):
                names = [name.get("name") if isinstance(name, dict) else name for name in listed]
                if all(isinstance(name, str) for name in names):
                    return [name for name in names if name] if isinstance(value, str) else names
            raise self._fault(field, value, "a list of names")
        if not isinstance(value, str):
            raise self._fault(field, value, "text")
        return value

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.line}"

    def _fault(self, field: str, value: Any, wanted: str) -> InputError:
        return InputError(f"{self.place}: `{field}` should be {wanted}, but is {value!r:.60}.")


def read_records(path: Path) -> Iterator[Record]:
    return (Record(path, line, content) for line, content in json_lines(path))
