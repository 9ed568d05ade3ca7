"""Cutting a stream of papers into subsets, and making a data set of one."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from xai_audit.common.dealing import deal
from xai_audit.common.results import Overview
from xai_audit.core.split import Feature, Rows, Schema, Split
from xai_audit.ranking.papers import FIELDS, Paper, encode
from xai_audit.ranking.records import Record
from xai_audit.support.arrays import equal_rows
from xai_audit.support.errors import InputError, count, listing
from xai_audit.support.progress import Progress
from xai_audit.support.seeds import stream

BUFFERED_LINES = 20_000
LABEL_LENGTH = 60
ID_LENGTH = 300


def cut_into_subsets(
    records: Iterable[tuple[Record, str | None]],
    files: Mapping[str, Path],
    observe: Callable[[Record, list[str]], None],
) -> Overview:
    """Write each subset's papers to its file, and show every record and its subsets to `observe`.

    A record that comes with a subset's name is in that one, and else in those of its categories.
    """
    tally = _Tally(list(files))
    pending = defaultdict[str, list[str]](list)
    progress = Progress(None, "records read")

    def flush() -> None:
        for subset, lines in pending.items():
            with files[subset].open("a", encoding="ascii") as file:
                file.writelines(lines)
        pending.clear()

    for record, given in records:
        categories = dict.fromkeys([given] if given else record.categories)
        subsets = [category for category in categories if category in files]
        tally.add(record, subsets, categories)
        observe(record, subsets)
        progress.advance()
        if subsets:
            line = (
                json.dumps([record.id or f"{record.path.name}, line {record.line}", record.paper])
                + "\n"
            )
            for subset in subsets:
                pending[subset].append(line)
            if tally.kept % BUFFERED_LINES == 0:
                flush()
    flush()
    return tally.overview()


class _Tally:
    def __init__(self, subsets: list[str]) -> None:
        self.kept = self._skipped = 0
        self._sizes = dict.fromkeys(subsets, 0)
        self._others = Counter[str]()
        self._present = set[str]()
        self._constant: dict[str, Paper] = {}

    def add(self, record: Record, subsets: list[str], categories: Iterable[str]) -> None:
        self._others.update(category for category in categories if category not in subsets)
        if not subsets:
            self._skipped += 1
            return
        self.kept += 1
        paper = record.paper
        self._present.update(paper)
        for subset in subsets:
            self._sizes[subset] += 1
            before = self._constant.get(subset, paper).items()
            self._constant[subset] = {f: value for f, value in before if paper.get(f) == value}

    def overview(self) -> Overview:
        others = [name for name, _ in self._others.most_common()]
        if empty := [subset for subset, size in self._sizes.items() if not size]:
            found = f"The other categories are {listing(others)}."
            if not self.kept and not others:
                found = "No record has `categories`. Give `data` as a mapping of subset to file."
            raise InputError(
                f"No paper is in {count(len(empty), 'subset')}: {listing(empty, 40)}. "
                f"{found if others or not self.kept else ''} Leave such subsets out of `queries`."
            )
        if not self._present:
            raise InputError(f"No paper has any of the fields {listing(FIELDS)}.")
        sizes = self._sizes.values()
        span = f"{min(sizes):,} to {max(sizes):,}"
        papers = f"{self.kept:,}"
        if sum(sizes) > self.kept:
            papers += f", which make {sum(sizes):,} rows since subsets overlap"
        facts = {"Papers": papers, "Data sets": f"{count(len(sizes), 'subset')} of {span} papers"}
        return Overview(list(FIELDS), facts, self._notes(others))

    def _notes(self, others: list[str]) -> list[str]:
        notes = []
        if self._skipped:
            notes.append(f"Skipped: {count(self._skipped, 'record')} in no subset.")
        if others:
            counted = (f"{name} ({self._others[name]:,})" for name in others)
            notes.append(f"Skipped categories without a query: {listing(counted, 8)}.")
        for field in FIELDS:
            same = [subset for subset in self._sizes if field in self._constant[subset]]
            if field not in self._present:
                notes.append(f"No paper has {field}, so its importance is 0 for lack of data.")
            elif same:
                notes.append(
                    f"{field} is constant in the query of {listing(same, 8)}. Masking methods "
                    "credit it there for its share of the score, but it changes no ranking."
                )
        return notes


def read_subset(path: Path, seed: int, halved: bool) -> tuple[Split, str, list[list[Any]]]:
    """The data set, its query, and the texts that its rows point to."""
    with path.open(encoding="ascii") as file:
        name, query = json.loads(file.readline())
        ids, papers = zip(*map(json.loads, file), strict=True)
    x, values = encode(papers)
    levels: list[list[str] | None] = [*(list(map(_label, texts)) for texts in values), None, None]
    features = [
        Feature(field, levels[column], constant=bool(np.isnan(x[:, column]).all()))
        for column, field in enumerate(FIELDS)
    ]
    if all(feature.constant for feature in features):
        raise InputError(f"No paper of {name} has any of the fields {listing(FIELDS)}.")
    names = np.array([_label(paper_id, ID_LENGTH) for paper_id in ids])
    rows = explain = judge = Rows(x, np.full(len(x), np.nan), names)
    groups = equal_rows(x)[1]
    if halved and groups.any():
        half = deal(groups, np.zeros(len(x), dtype=int), 2, stream(seed, "halves", name))
        explain, judge = (rows.take(np.flatnonzero(half == side)) for side in (0, 1))
    schema = Schema(features, "regression", optional=True)
    return Split(name, schema, rows, explain, judge), query, values


def _label(value: str | tuple[str, ...], length: int = LABEL_LENGTH) -> str:
    text = value if isinstance(value, str) else ", ".join(value)
    # JSON can hold half of a surrogate pair, which no file of text can.
    start = text[:length].encode(errors="replace").decode()
    return f"{start}…" if len(text) > length else start
