"""A user's ranker: any `score(query, papers)`, or their own install of s2search."""

import datetime
import importlib
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from xai_audit.core.model import Model
from xai_audit.ranking.papers import Paper, decode
from xai_audit.support.arrays import Array, equal_rows
from xai_audit.support.errors import InputError
from xai_audit.support.progress import Progress

PAPERS_PER_CALL = 2000
PROBED_PAPERS = 20
# A user's function need not be safe on several threads.
_ONE_AT_A_TIME = threading.Lock()

type Scorer = Callable[[str, list[Paper]], Any]


@dataclass
class FunctionRanker(Model):
    """Loaded only when first asked, since some jobs find all their answers in the coalitions."""

    name: str
    load: Callable[[], Scorer]
    query: str
    values: list[list[Any]]
    checked: bool = False
    """Whether its scores were seen not to depend on the batch."""

    def predict(self, x: Array) -> Array:
        first, group = equal_rows(x)
        progress = Progress(len(first), "papers of a batch")
        scores = []
        with _ONE_AT_A_TIME:
            for start in range(0, len(first), PAPERS_PER_CALL):
                papers = decode(x[first[start : start + PAPERS_PER_CALL]], self.values)
                scores.append(self._checked_scores(papers))
                progress.advance(len(papers))
            if len(first) > 2 and not self.checked:
                self._check_independence(x[first], scores[0])
        return np.concatenate(scores)[group, None]

    def probe(self, x: Array) -> Callable[[], Array]:
        """Asks about just these papers, without holding the others' texts."""
        return partial(replace(self, values=[])._checked_scores, decode(x, self.values))

    @cached_property
    def _score(self) -> Scorer:
        return self.load()

    def _check_independence(self, x: Array, scores: Array) -> None:
        some = np.arange(min(len(scores) // 2 + 1, PROBED_PAPERS))[::-1]
        again = self._checked_scores(decode(x[some], self.values))
        # Loose enough for a network whose rounding depends on the size of the batch.
        if not np.allclose(again, scores[some], rtol=1e-5, atol=np.ptp(scores) / 200):
            raise InputError(
                f"The ranker {self.name} gave the same paper different scores in two calls. A "
                "score must depend only on the query and the paper, so fit or scale beforehand."
            )
        self.checked = True

    def _checked_scores(self, papers: list[Paper]) -> Array:
        name, score, size = self.name, self._score, len(papers)
        try:
            answer = score(self.query, list(papers))
        except (Exception, SystemExit) as error:
            lacking = isinstance(error, KeyError)
            hint = " A removed field is absent from its paper." if lacking else ""
            raise InputError(
                f"The ranker {name} raised {type(error).__name__}: {error}.{hint}"
            ) from error
        try:
            scores = np.array(answer, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"The ranker {name} returned {answer!r:.60}, not numbers.") from error
        if scores.shape not in ((size,), (size, 1)):
            found = f"{len(scores):,} scores" if scores.ndim == 1 else f"{answer!r:.60}"
            raise InputError(
                f"The ranker {name} returned the wrong length: {found} for {size:,} papers. "
                "It must return one number per paper."
            )
        if not np.isfinite(scores).all():
            fields = ", ".join(papers[int(np.isfinite(scores).argmin())]) or "none"
            raise InputError(
                f"The ranker {name} returned NaN or an infinite score, for a paper with these "
                f"fields: {fields}."
            )
        return scores.ravel()


def load_s2search(folder: str, year: int) -> Scorer:
    try:
        rank, features = (importlib.import_module(f"s2search.{m}") for m in ("rank", "features"))
    except ImportError as error:
        raise InputError(
            f"s2search cannot be imported: {error}. Install it beside xai-audit."
        ) from error
    # It reads the clock once, on import, to find how old a paper is.
    vars(features)["now"] = datetime.datetime(year, 1, 1)
    # Its correction gives bonuses that depend on the other papers of the batch.
    return rank.S2Ranker(folder, use_posthoc_correction=False).score
