"""What the built-in ranker learns from, picked from the stream of papers as it passes."""

import hashlib
import heapq
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from xai_audit.ranking.papers import FIELDS, Judgements, Paper
from xai_audit.ranking.records import Record
from xai_audit.readers.cells import read_columns
from xai_audit.readers.header import Dialect
from xai_audit.readers.places import place_of
from xai_audit.support.errors import InputError, suggestion
from xai_audit.support.seeds import stream

PAPERS_PER_SUBSET = 2000


class Membership:
    """A subset's papers are relevant to its query, and as many other papers are not."""

    def __init__(self, queries: Mapping[str, str], seed: int) -> None:
        self._queries, self._seed = queries, seed
        self._members = defaultdict[str, set[int]](set)
        self._samples = defaultdict[str | None, list[int]](list)
        self._sampled = defaultdict[str | None, dict[int, Paper]](dict)

    def observe(self, record: Record, subsets: list[str]) -> None:
        # A paper can come in several files, and is known again by its id and title.
        name = record.id, record.content.get("title")
        text = repr(
            [self._seed, name if any(name) else record.content.get("abstract", record.place)]
        )
        key = int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())
        groups: list[str | None] = [self._queries[subset] for subset in subsets]
        for query in groups or [None]:
            if query:
                self._members[query].add(key)
            # Keeping the largest keys samples evenly, in whatever order the papers come.
            keys, papers = self._samples[query], self._sampled[query]
            if key not in papers and (len(keys) < PAPERS_PER_SUBSET or key > keys[0]):
                try:
                    papers[key] = record.paper
                except InputError:
                    continue  # Only a skipped record can fail here, and it is not needed.
                heapq.heappush(keys, key)
                if len(keys) > PAPERS_PER_SUBSET:
                    del papers[heapq.heappop(keys)]

    def judgements(self) -> Judgements:
        papers = {key: paper for some in self._sampled.values() for key, paper in some.items()}
        position = {key: number for number, key in enumerate(sorted(papers))}
        queries = sorted(self._members)
        pairs = []
        for number, query in enumerate(queries):
            relevant = sorted(position[key] for key in self._sampled[query])
            others = [at for key, at in position.items() if key not in self._members[query]]
            drawn = stream(self._seed, "irrelevant", query).permutation(others)[: len(relevant)]
            pairs += [(number, at, 1) for at in relevant] + [(number, at, 0) for at in drawn]
        query_of, paper_of, relevance = np.array(pairs, dtype=int).T
        if relevance.all():
            raise InputError(
                "Every paper belongs to every query, so the ranker has no irrelevant papers to "
                "learn from. Add papers of another category, or give `relevance` or a `model`."
            )
        removed = np.zeros((len(pairs), len(FIELDS)), bool)
        listed = [papers[k] for k in position]
        return Judgements("binary", queries, listed, query_of, paper_of, removed, relevance)


class RelevanceTable:
    """The user's table of `query,paper,relevance`, and optionally `without`."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        columns = ["query", "paper"], ["relevance"], ["without"]
        self._table = read_columns(path, Dialect(encoding), *columns)
        if self._table["relevance"].nunique() < 2:
            raise InputError(f"{path}: `relevance` must not be the same in every row.")
        self._papers: dict[str, Paper | None] = dict.fromkeys(self._table["paper"])

    def observe(self, record: Record, subsets: list[str]) -> None:
        if record.id is not None and record.id in self._papers:
            if self._papers[record.id] not in (None, record.paper):
                raise InputError(
                    f"{record.place}: a second, different paper with id {record.id!r}."
                )
            self._papers[record.id] = record.paper

    def judgements(self) -> Judgements:
        table = self._table
        paper_of, ids = table["paper"].factorize()
        papers = []
        for name in ids:
            if (paper := self._papers[name]) is None:
                raise self._fault("paper", name, f"no record has the id {name!r}.")
            papers.append(paper)
        removed = np.zeros((len(table), len(FIELDS)), dtype=bool)
        if "without" in table:
            choice, choices = table["without"].fillna("").factorize()
            removed = np.array([self._fields_in(text) for text in choices])[choice]
        query_of, queries = table["query"].factorize()
        relevance = table["relevance"].to_numpy(float)
        return Judgements(
            "regression", list(queries), papers, query_of, paper_of, removed, relevance
        )

    def _fields_in(self, text: str) -> list[bool]:
        named = re.findall(r"\w+", text.casefold())
        for name in named:
            if name not in FIELDS:
                raise self._fault(
                    "without", text, f"{name!r} is not a field. {suggestion(name, FIELDS)}"
                )
        return [field in named for field in FIELDS]

    def _fault(self, column: str, cell: str, message: str) -> InputError:
        return InputError(f"{place_of(self._table[column] == cell)}: {message}")
