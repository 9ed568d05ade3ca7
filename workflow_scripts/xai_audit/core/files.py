"""The two file formats: pickles that jobs pass on, and CSV for people."""

import csv
import math
import pickle
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

# What a spreadsheet would run, after any apostrophes that an earlier guard put there.
_FORMULA = re.compile(r"'*\s*(?![+-]?\d+(\.\d+)?$)[=+\-@]")


def save(path: Path, value: Any) -> None:
    with path.open("wb") as file:
        cloudpickle.dump(value, file)


def load(path: Path) -> Any:
    """Only for what `save` wrote, since a pickle can run code."""
    with path.open("rb") as file:
        return pickle.load(file)


def write_csv(
    path: Path,
    header: Sequence[str],
    rows: Iterable[Sequence[Any]],
    numbers_from: int | None = None,
) -> None:
    """Write NaN as an empty cell, and text so that a spreadsheet never takes it for a formula.

    Cells from the position `numbers_from` on must be finite numbers, and are written far sooner.
    """
    cut = len(header) if numbers_from is None else numbers_from
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_cell, header))
        writer.writerows([*map(_cell, row[:cut]), *row[cut:]] for row in rows)


def unguard(text: str) -> str:
    """Undo `write_csv`'s guard against formulas."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return "" if isinstance(value, float | np.floating) and math.isnan(value) else value
