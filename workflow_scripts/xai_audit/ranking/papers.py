"""Papers, as the readers give them and the rankers take them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from xai_audit.core.split import Task
from xai_audit.support.arrays import Array

TEXT_FIELDS = ("title", "abstract", "venue", "authors")
FIELDS = (*TEXT_FIELDS, "year", "n_citations")

type Paper = dict[str, Any]
"""Those of the fields that a paper has. `authors` is a list of names."""


@dataclass(frozen=True)
class Judgements:
    """What a ranker learns from: one relevance per pair of a query and a paper."""

    task: Task
    queries: list[str]
    papers: list[Paper]
    query: Array
    paper: Array
    """With `query`, each pair's positions in the two lists."""
    removed: Array
    """By pair and field, whether the paper was judged without it."""
    relevance: Array


def encode(papers: Sequence[Paper]) -> tuple[Array, list[list[Any]]]:
    """A row per paper, and per text field the distinct values that the rows point to."""
    x = np.empty((len(papers), len(FIELDS)))
    values = []
    for column, field in enumerate(FIELDS):
        given = [paper.get(field) for paper in papers]
        if field in TEXT_FIELDS:
            keys = [tuple(value) if isinstance(value, list) else value for value in given]
            distinct = [key for key in dict.fromkeys(keys) if key is not None]
            given = list(map({key: code for code, key in enumerate(distinct)}.get, keys))
            values.append(distinct)
        x[:, column] = given
    return x, values


def decode(x: Array, values: list[list[Any]]) -> list[Paper]:
    """Undo `encode`. A missing value leaves its field out."""
    papers: list[Paper] = [{} for _ in x]
    for column, field in enumerate(FIELDS):
        (rows,) = np.nonzero(~np.isnan(x[:, column]))
        for row, number in zip(rows.tolist(), x[rows, column].astype(int).tolist(), strict=True):
            value = values[column][number] if field in TEXT_FIELDS else number
            papers[row][field] = list(value) if field == "authors" else value
    return papers
