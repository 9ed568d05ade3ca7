"""The jobs of the whole workflow, as the rules ask for them."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from xai_audit.config.root import read_config
from xai_audit.config.sources import Download, Repository, Source
from xai_audit.core.digests import digest_of
from xai_audit.core.errors import InputError
from xai_audit.plan.images import TORCHVISION, ImagePlan
from xai_audit.plan.ranking import RankingPlan
from xai_audit.plan.spec import Spec
from xai_audit.plan.studies import ImportancesPlan, StudyPlan, templates
from xai_audit.plan.table import TablePlan
from xai_audit.plan.text import TextPlan

PLANS: dict[str, type[StudyPlan[Any]]] = {
    "table": TablePlan,
    "ranking": RankingPlan,
    "text": TextPlan,
    "image": ImagePlan,
    "importances": ImportancesPlan,
}


class Plan:
    def __init__(self, given: Mapping[str, Any]) -> None:
        config = read_config(given)
        self.slurm = config.slurm
        # Once per run, so that a file which changes meanwhile still counts as changed next time.
        self.digest = cache(digest_of)
        self.studies: dict[str, StudyPlan[Any]] = {
            name: PLANS[study.kind](name, study, config.seed)
            for name, study in config.studies.items()
        }

    @property
    def installs(self) -> list[str]:
        """The Makefile's targets for what the studies need, besides the core."""
        return sorted({need.target for plan in self.studies.values() for need in plan.installs})

    def check(self, memory_mb: float | None = None) -> None:
        for plan in self.studies.values():
            try:
                plan.check(memory_mb)
            except InputError as error:
                raise InputError(f"Error in {plan.name}: {error}") from error

    @property
    def _sources(self) -> list[Source]:
        return [source for plan in self.studies.values() for source in plan.sources]

    def of_kind(self, *kinds: str) -> list[StudyPlan[Any]]:
        """With none named, all studies."""
        return [plan for plan in self.studies.values() if plan.study.kind in kinds or not kinds]

    def pattern(self, *kinds: str) -> str:
        """A regular expression for the names of those studies."""
        return "|".join(re.escape(plan.name) for plan in self.of_kind(*kinds)) or "(?!)"

    def spec(self, rule: str, wildcards: Mapping[str, str]) -> Spec:
        rest = dict(wildcards)
        owner = self.studies[rest.pop("study")] if "study" in rest else self
        return getattr(owner, rule)(**rest)

    def key(self, rule: str, wildcards: Mapping[str, str]) -> str:
        return self.spec(rule, wildcards).key(rule, self.digest)

    def download(self, name: str) -> Spec:
        found = next(s for s in self._sources if isinstance(s, Download) and s.file_name == name)
        return Spec("download", {"url": found.url, "sha256": found.sha256})

    def checkout(self, commit: str) -> Spec:
        git = next(s.git for s in self._sources if isinstance(s, Repository) and s.commit == commit)
        return Spec("fetch a corpus", {"git": git, "commit": commit})

    def fetch_model(self, name: str) -> Spec:
        name = name.replace("--", "/")
        key = "torchvision" if name.startswith(TORCHVISION) else "hub"
        return Spec(f"fetch {name}", {key: name.removeprefix(TORCHVISION)})

    def example_photographs(self) -> Spec:
        return Spec("copy the example's photographs")

    def example(self, name: str) -> Spec:
        return Spec(f"write the example {name}", {"name": name})

    def index(self) -> Spec:
        kinds = {name: plan.study.kind for name, plan in self.studies.items()}
        return Spec("write the index", {"kinds": kinds}, files=templates())
