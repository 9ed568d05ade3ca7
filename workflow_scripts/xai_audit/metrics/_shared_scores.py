"""Methods often agree on their top features, so their jobs share what they have scored."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from xai_audit.core.digests import sha256
from xai_audit.core.files import load, save
from xai_audit.core.job import Job
from xai_audit.core.state import atomically
from xai_audit.core.subsets import SubsetScores, SubsetTable
from xai_audit.core.types import Array


@dataclass(frozen=True)
class SharedScores:
    """A set's score does not depend on the job that finds it, so neither does any result."""

    folder: Path

    @classmethod
    def of(cls, job: Job, output: str) -> Self:
        # Beside the folders of all methods.
        return cls(job.sidecar(output, [job.input("models"), job.input("data")], up=1))

    def scores(
        self, sets: dict[str, Array], score: Callable[[list[Array]], list[Array]]
    ) -> dict[str, Array]:
        """By data set. `score` gets, for each, the sets that no job has scored yet."""
        tables = {name: self._known(name) for name in sets}
        new = [own[~tables[name].holds(name, own)] for name, own in sets.items()]
        for name, own, values in zip(sets, new, score(new), strict=True):
            if len(own):
                tables[name].add(found := SubsetScores(name, own, values))
                self._keep(found)
        return {name: tables[name].scores(name, own) for name, own in sets.items()}

    def _known(self, dataset: str) -> SubsetTable:
        return SubsetTable(map(load, (self.folder / sha256(dataset)[:16]).glob("*.zip")))

    def _keep(self, found: SubsetScores) -> None:
        (folder := self.folder / sha256(found.dataset)[:16]).mkdir(parents=True, exist_ok=True)
        name = sha256(np.packbits(found.removed).tobytes().hex())[:16]
        with atomically({"scores": folder / f"{name}.zip"}) as temporary:
            save(temporary["scores"], found)
