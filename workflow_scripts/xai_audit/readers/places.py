"""Where a table's rows come from, to name them in messages."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Origin:
    """What only a table from files has. It travels as the frame's attribute `origin`."""

    notes: list[str] = field(default_factory=list)
    every: int = 1
    first_test_row: int | None = None
    missing: list[str] | None = None
    typed: bool = True
    """Whether a gap differs from every word, and spaces are meant, unlike in a CSV file."""


def index_of(path: Path, lines: pd.Index) -> pd.MultiIndex:
    codes: Any = [np.zeros(len(lines), np.int8), np.arange(len(lines))]
    levels: Any = [[path], lines]
    return pd.MultiIndex(levels, codes, verify_integrity=False)


def place(label: Any) -> str:
    """Of the row with this label in a table's index."""
    in_file = isinstance(label, tuple) and isinstance(label[0], Path)
    return "{}, line {}".format(*label) if in_file else f"Row {label}"


def place_of(marked: pd.Series) -> str:
    """The first row that is marked."""
    return place(marked.index[int(marked.to_numpy(bool).argmax())])
