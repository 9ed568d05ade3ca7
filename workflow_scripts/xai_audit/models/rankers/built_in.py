"""The ranker that the workflow trains: XGBoost on match features. It is not s2search."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from xai_audit.core.errors import InputError
from xai_audit.core.papers import Judgements, Paper, encode
from xai_audit.core.scores import score_for
from xai_audit.core.types import Array, Dataset, Feature, Model, Quality, Rows, Schema
from xai_audit.models.boosted.stored import StoredModel, learner_for
from xai_audit.models.rankers.matching import Matches
from xai_audit.models.retraining import quality_of

HELD_OUT_SHARE = 0.2
FEWEST_PAPERS = 10


@dataclass(frozen=True)
class BuiltInRanker:
    stored: StoredModel
    cuts: list[Array]
    """The thresholds at which the trees split the year, and the citations."""

    @cached_property
    def booster(self) -> Model:
        return self.stored.open()

    def bind(self, query: str, values: list[list[Any]]) -> "BoundRanker":
        return BoundRanker(self, Matches.of(query, values))

    def score(self, query: str, papers: Sequence[Paper]) -> Array:
        """With s2search's signature, for use outside the workflow."""
        x, values = encode(papers)
        return self.bind(query, values).predict(x)[:, 0]


@dataclass(frozen=True)
class BoundRanker(Model):
    """The ranker for one query and the texts of one subset, whose matches are already known."""

    ranker: BuiltInRanker
    matches: Matches

    def predict(self, x: Array) -> Array:
        """Scores only one of each kind of row that the trees can tell apart."""
        reduced, kind = self.matches.reduce(x), np.zeros(len(x), dtype=np.int64)
        for found, which in zip(self.matches.matches, reduced, strict=False):
            kind = _joined(kind, which, len(found))
        for cuts, numbers in zip(self.ranker.cuts, reduced[4:], strict=True):
            cell = np.searchsorted(cuts, numbers.astype(np.float32), "right")
            kind = _joined(kind, cell, len(cuts) + 1)
        kinds, kind = np.unique(kind, return_inverse=True)
        example = np.empty(len(kinds), dtype=np.intp)
        example[kind] = np.arange(len(x))
        features = self.matches.features([column[example] for column in reduced])
        return self.ranker.booster.predict(features)[kind]


def _joined(kind: Array, part: Array, size: int) -> Array:
    if int(kind.max()) >= 2**62 // size:
        kind = np.unique(kind, return_inverse=True)[1]
    return kind * size + part


def train_ranker(
    judgements: Judgements, settings: dict[str, Any], rng: np.random.Generator
) -> tuple[BuiltInRanker, Quality]:
    """The ranker, and its score on papers that it was not trained on."""
    papers = np.unique(judgements.paper)
    if len(papers) < FEWEST_PAPERS:
        raise InputError(f"Too few papers to train a ranker: {len(papers)} of {FEWEST_PAPERS}.")
    unseen = rng.choice(papers, int(HELD_OUT_SHARE * len(papers)), replace=False)
    held_out = np.isin(judgements.paper, unseen)
    rows = Rows(_features(judgements), judgements.relevance.astype(float), judgements.paper)
    train, judge = (rows.take(np.flatnonzero(part)) for part in (~held_out, held_out))
    schema = Schema([Feature(str(column)) for column in range(rows.x.shape[1])], judgements.task)
    model = learner_for(settings).fit(schema, train.x, train.y)

    by_variance = judgements.task == "regression" and np.ptp(judge.y) > 0
    score = score_for(judgements.task, "r2" if by_variance else None)
    quality = quality_of(model, Dataset("unseen papers", schema, train, judge, judge), score)
    cuts = [
        np.unique(np.concatenate([t.value[t.splits][t.column[t.splits] == c] for t in model.trees]))
        for c in (0, 1)
    ]
    return BuiltInRanker(StoredModel.of(model), cuts), quality


def _features(judgements: Judgements) -> Array:
    pairs = np.argsort(judgements.query, kind="stable")
    groups = np.split(pairs, np.flatnonzero(np.diff(judgements.query[pairs])) + 1)
    blocks = []
    for group in groups:
        papers, which = np.unique(judgements.paper[group], return_inverse=True)
        x, values = encode([judgements.papers[number] for number in papers])
        matches = Matches.of(judgements.queries[judgements.query[group[0]]], values)
        masked = np.where(judgements.removed[group], np.nan, x[which])
        blocks.append(matches.features(matches.reduce(masked)))
    return np.concatenate(blocks)[np.argsort(pairs)]
