"""What a model loses when it is trained without some features."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from xai_audit.common.groups import summed
from xai_audit.common.learner import Learner
from xai_audit.common.options import Limit
from xai_audit.common.results import Reference
from xai_audit.common.scores import Score
from xai_audit.common.screening import MOST_FEATURES, SCREENED_FEATURES, leading, reliance
from xai_audit.core.evaluator import Evaluator
from xai_audit.core.model import Model
from xai_audit.core.split import Rows, Split
from xai_audit.support.arrays import Array
from xai_audit.support.errors import in_prose
from xai_audit.support.parallel import thread_map
from xai_audit.support.seeds import stream

# A study retrains hundreds of times, so by default each gets this many cells at a cost of 1.
CELLS = 400_000
FEWEST_ROWS, MOST_ROWS = 2000, 20_000
# From this many sets on, training the whole model first pays for its shortcuts.
MANY_SETS = 20


@dataclass(frozen=True)
class Retraining:
    split: Split
    learner: Learner
    score: Score
    model: Model | None = None
    """That of all features, if this learner has already trained it on these very rows."""
    threads: int = 1
    seed: int = 0
    savings: Sequence[str] = ()
    """In words, what makes it cheaper than the audited model's training."""
    thrifty: bool = False
    """Whether corners may be cut."""

    def within(self, rows: Limit) -> Self:
        """On a sample of the training rows. By default the learner may also cut corners."""
        split = self.split
        train = self.split.train
        learner = self.learner
        savings = []
        size = len(train) if rows == "all" else rows
        if size is None:
            cells = train.x.shape[1] * learner.cost(split.schema)
            size = int(np.clip(CELLS // cells, FEWEST_ROWS, MOST_ROWS))
        if size < len(train):
            order = stream(self.seed, "retraining", split.name).permutation(len(train))
            split = replace(split, train=train.take(np.sort(order[:size])))
            savings.append(f"a sample of {size:,} of the {len(train):,} training rows")
        if rows is None:
            learner, corners = learner.thrifty(split)
            savings += corners
        # What is lost must be measured from a model that was trained in the same way.
        model = None if savings else self.model
        return replace(
            self, split=split, learner=learner, model=model, savings=savings, thrifty=rows is None
        )

    @property
    def note(self) -> str:
        if not self.savings:
            return ""
        return f"To save time, these models get {in_prose(self.savings)}; see `retrain_rows`."

    def scores(
        self, judges: Sequence[Rows], sets: Sequence[Array], score: Callable[[Rows, Array], Any]
    ) -> list[list[Any]]:
        """On each of `judges`, the `score` of its outputs without each of its own sets of features.
        A set that several have is trained for once."""
        places = defaultdict[tuple[int, ...], list[tuple[int, int]]](list)
        units = list(self.split.schema.units.values())
        for judge, own in enumerate(sets):
            for line, mask in enumerate(own):
                places[tuple(c for u in np.flatnonzero(mask) for c in units[u])].append(
                    (judge, line)
                )
        found: list[list[Any]] = [[None] * len(own) for own in sets]
        if not places:
            return found
        whole = self._whole if () in places or len(places) >= MANY_SETS else self.model
        refit = self.learner.without(self.split, whole)

        def retrain(dropped: tuple[int, ...]) -> None:
            predict = refit(dropped) if dropped else self._whole.predict
            for judge, line in places[dropped]:
                found[judge][line] = score(judges[judge], predict(judges[judge].x))

        thread_map(retrain, places, self.threads if self.learner.thread_safe else 1, "retrainings")
        return found

    def drop_columns(self, splits: Sequence[Split], most: Limit = None) -> list[Reference]:
        """Each feature's loss when the model is trained without it; NaN if it was passed over."""
        schema = self.split.schema
        notes = [self.note]
        varies = summed(schema, np.array([not f.constant for f in schema.features])) > 0
        chosen = np.flatnonzero(varies)
        if most is None:
            most = SCREENED_FEATURES if len(chosen) > MOST_FEATURES else "all"
        if most != "all" and most < len(chosen):
            notes.append(
                f"Only the {most:,} of {len(chosen):,} features whose shuffling moves the model "
                "most were left out in turn; see `retrain_features`."
            )
            # A model that a feature does not move loses little when it is trained without it.
            rng = stream(self.seed, "reliance", self.split.name)
            moves = reliance(Evaluator(self._whole), self.split.train.x, rng)
            chosen = leading(summed(schema, moves), chosen, most)
        sets = np.append(-1, chosen)[:, None] == np.arange(len(varies))
        found = self.scores([split.judge for split in splits], [sets] * len(splits), self.score.on)
        references = []
        for split, (before, *after) in zip(splits, found, strict=True):
            losses = np.where(varies, np.nan, 0)
            losses[chosen] = [self.score.loss(before, score) for score in after]
            references.append(Reference(split.name, losses, " ".join(notes).strip()))
        return references

    @cached_property
    def _whole(self) -> Model:
        train = self.split.train
        return self.model or self.learner.fit_to_score(
            self.split.schema, train.x, train.y, train.weight
        )
