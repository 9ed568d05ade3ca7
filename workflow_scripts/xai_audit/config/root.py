"""The whole config."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

from pydantic import Field, PlainValidator, ValidationError, ValidationInfo, field_validator

from xai_audit.config.catalogue import all_methods, choose_method_or_family, choose_metric
from xai_audit.config.cluster import Slurm
from xai_audit.config.selection import misfit, select
from xai_audit.image.settings import ImageStudy
from xai_audit.importances.settings import ImportancesStudy
from xai_audit.ranking.settings import RankingStudy
from xai_audit.settings.base import Name, Seed, Settings, in_plain_words, one_of
from xai_audit.settings.study import Study
from xai_audit.support.errors import InputError
from xai_audit.table.settings import TableStudy
from xai_audit.text.settings import TextStudy

KINDS: dict[str, type[Study]] = {
    "table": TableStudy,
    "ranking": RankingStudy,
    "text": TextStudy,
    "image": ImageStudy,
    "importances": ImportancesStudy,
}


def _study(given: Any, seed: int = 0) -> Study:
    kind = given.get("kind", "table") if isinstance(given, dict) else "table"
    seeded = {"seed": seed} | given if isinstance(given, dict) else given

    def fitting() -> list[str]:
        with suppress(ValidationError):
            bare = _study({key: value for key, value in given.items() if key != "methods"})
            outline = bare.best_case
            return [name for name, one in all_methods().items() if not misfit(one, bare, outline)]
        return []

    catalogues = {
        "method": partial(choose_method_or_family, fitting=fitting),
        "metric": choose_metric,
    }
    return KINDS[one_of("kind", kind, list(KINDS))].model_validate(seeded, context=catalogues)


def _study_of_config(given: Any, info: ValidationInfo) -> Study:
    try:
        study = _study(given, info.data.get("seed", 0))
        select(study, study.best_case)
        return study
    except InputError as error:
        # So that the message tells its place.
        raise ValueError(str(error)) from error


class Config(Settings):
    """Paths are relative to the folder in which the workflow runs."""

    seed: Seed = 0
    """Decides every split, sample and tie."""
    studies: dict[Name, Annotated[Study, PlainValidator(_study_of_config)]] = Field(min_length=1)
    """Each is written to `results/<name>/`. They replace the default studies."""
    slurm: Slurm = Field(default_factory=Slurm)
    """Your account and partitions."""

    @field_validator("studies")
    @classmethod
    def _names_differ(cls, studies: dict[str, Study]) -> dict[str, Study]:
        for name, times in Counter(map(str.casefold, studies)).items():
            if times > 1:
                raise ValueError(f"{times} studies are called {name}, but for the case of letters.")
        return studies


def read_config(given: Mapping[str, Any]) -> Config:
    try:
        return Config.model_validate(dict(given))
    except ValidationError as error:
        raise InputError(f"The config has a fault.\n{in_plain_words(error)}") from error


def read_study(given: dict[str, Any]) -> Study:
    try:
        return _study(given)
    except ValidationError as error:
        raise InputError(in_plain_words(error)) from None
