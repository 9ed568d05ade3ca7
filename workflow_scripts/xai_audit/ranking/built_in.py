"""The ranker that the workflow trains: XGBoost on match features. It is not s2search."""

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from xai_audit.common.quality import quality_of
from xai_audit.common.results import Quality
from xai_audit.common.scores import score_for
from xai_audit.core.model import Model
from xai_audit.core.split import Feature, Rows, Schema, Split
from xai_audit.ranking.matching import CITATIONS, YEAR, Matches
from xai_audit.ranking.papers import Judgements, Paper, encode
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError
from xai_audit.table.boosted.model import BoostedModel

HELD_OUT_SHARE = 0.2
FEWEST_PAPERS = 10
MEMO_SLOTS = 262_139


@dataclass(frozen=True)
class BuiltInRanker:
    booster: BoostedModel
    cuts: list[Array]
    """The thresholds at which the trees split the year, and the citations."""

    def bind(self, query: str, values: list[list[Any]]) -> BoundRanker:
        return BoundRanker(self, Matches.of(query, values))

    def score(self, query: str, papers: Sequence[Paper]) -> Array:
        """With s2search's signature, for use outside the workflow."""
        x, values = encode(papers)
        matches = Matches.of(query, values)
        return self.booster.predict(matches.features(matches.reduce(x)))[:, 0]


@dataclass
class BoundRanker(Model):
    """The ranker for one query and the texts of one subset, whose matches are already known."""

    ranker: BuiltInRanker
    matches: Matches

    def predict(self, x: Array) -> Array:
        """Scores each kind of row that the trees can tell apart only once."""
        reduced = self.matches.reduce(x)
        cuts = self.ranker.cuts
        sizes = [*map(len, self.matches.matches), *(len(some) + 1 for some in cuts)]

        def score(rows: Array | slice) -> Array:
            features = self.matches.features([column[rows] for column in reduced])
            return self.ranker.booster.predict(features)[:, 0]

        if math.prod(sizes) >= 2**62:
            return score(slice(None))[:, None]
        numbers = zip(cuts, reduced[4:], strict=True)
        cells = [np.searchsorted(some, n.astype(np.float32), "right") for some, n in numbers]
        return self._memo.get(np.ravel_multi_index((*reduced[:4], *cells), sizes), score)[:, None]

    @cached_property
    def _memo(self) -> _Memo:
        return _Memo()


class _Memo:
    """Scores by key, in a table of fixed size where a new key may push out an old one."""

    def __init__(self) -> None:
        self._keys = np.full(MEMO_SLOTS, -1)
        self._scores = np.empty(MEMO_SLOTS)
        self._lock = threading.Lock()

    def get(self, keys: Array, score: Callable[[Array], Array]) -> Array:
        """`score` is given the position of one row for each key that is not known."""
        slots = keys % MEMO_SLOTS
        with self._lock:
            scores = self._scores[slots]
            unknown = np.flatnonzero(self._keys[slots] != keys)
        if len(unknown):
            new, first, which = np.unique(keys[unknown], return_index=True, return_inverse=True)
            found = score(unknown[first])
            scores[unknown] = found[which]
            free, one_each = np.unique(new % MEMO_SLOTS, return_index=True)
            with self._lock:
                self._keys[free] = new[one_each]
                self._scores[free] = found[one_each]
        return scores


def train_ranker(
    judgements: Judgements, settings: dict[str, Any], rng: np.random.Generator
) -> tuple[BuiltInRanker, Quality]:
    """The ranker, and its score on papers that it was not trained on."""
    from xai_audit.table.boosted.learner import BoostedLearner

    papers = np.unique(judgements.paper)
    if len(papers) < FEWEST_PAPERS:
        raise InputError(f"Too few papers to train a ranker: {len(papers)} of {FEWEST_PAPERS}.")
    unseen = rng.choice(papers, int(HELD_OUT_SHARE * len(papers)), replace=False)
    held_out = np.isin(judgements.paper, unseen)
    rows = Rows(_features(judgements), judgements.relevance.astype(float), judgements.paper)
    train, judge = (rows.take(np.flatnonzero(part)) for part in (~held_out, held_out))
    if not judgements.removed.any():
        # A ranker that never met a paper without a year would score it as the oldest of all.
        train = train.take(np.tile(np.arange(len(train)), 2))
        train.x[len(train) // 2 :, YEAR] = 0
    schema = Schema([Feature(str(column)) for column in range(rows.x.shape[1])], judgements.task)
    model = BoostedLearner(**settings).fit(schema, train.x, train.y)

    by_variance = judgements.task == "regression" and np.ptp(judge.y) > 0
    score = score_for(judgements.task, "r2" if by_variance else None)
    quality = quality_of(model, Split("unseen papers", schema, train, judge, judge), score)
    cuts = [model.forest.thresholds(column) for column in (YEAR, CITATIONS)]
    return BuiltInRanker(model, cuts), quality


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
