"""The two file formats: pickles that jobs pass on, and CSV for people."""

import csv
import json
import pickle
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import cloudpickle

# What a spreadsheet would run, after any apostrophes that an earlier guard put there.
_FORMULA = re.compile(r"'*\s*(?![+-]?\d+(\.\d+)?$)[=+\-@]")


@dataclass(frozen=True)
class Table:
    """A CSV file's content. Its rows may come one at a time, and only once."""

    header: Sequence[str]
    rows: Iterable[Sequence[Any]]
    numbers_from: int | None = None
    """Cells from this position on are finite numbers, which are written far sooner."""

    @classmethod
    def of(cls, header: str, rows: Iterable[Sequence[Any]]) -> Self:
        return cls(header.split(), rows)


def write(path: Path, value: Any) -> None:
    """A table as CSV, text and bytes as they are, and anything else as a pickle."""
    if isinstance(value, Table):
        _write_csv(path, value)
    elif isinstance(value, str | bytes):
        path.write_bytes(value.encode() if isinstance(value, str) else value)
    else:
        dump(path, value)


def as_json(content: Any) -> str:
    # JSON has no NaN.
    plain = json.loads(json.dumps(content), parse_constant=lambda _: None)
    return json.dumps(plain, indent=2, ensure_ascii=False) + "\n"


def dump(path: Path, value: Any) -> None:
    with path.open("wb") as file:
        cloudpickle.dump(value, file)


def load(path: Path) -> Any:
    """Only for a pickle that `write` made, since one can run code."""
    with path.open("rb") as file:
        return pickle.load(file)


def _write_csv(path: Path, table: Table) -> None:
    """NaN is an empty cell, and text is written so that a spreadsheet never runs it."""
    header, rows = table.header, table.rows
    cut = len(header) if table.numbers_from is None else table.numbers_from
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_cell, header))
        writer.writerows([*map(_cell, row[:cut]), *row[cut:]] for row in rows)


def own_column(name: str, features: Collection[str]) -> str:
    """Its heading in a file that also has a column for each feature."""
    return own_column(f"{name}_", features) if name in features else name


def unguard(text: str) -> str:
    """Undo a CSV file's guard against formulas."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return "" if value != value else value
