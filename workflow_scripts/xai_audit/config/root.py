"""The whole config."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, PlainValidator, ValidationError, field_validator

from xai_audit.config.base import Name, Settings, Whole, in_plain_words, one_of
from xai_audit.config.cluster import Slurm
from xai_audit.config.images import ImageStudy
from xai_audit.config.ranking import RankingStudy
from xai_audit.config.studies import ImportancesStudy, Study
from xai_audit.config.table import TableStudy
from xai_audit.config.text import TextStudy
from xai_audit.core.errors import InputError

KINDS: dict[str, type[Study]] = {
    "table": TableStudy,
    "ranking": RankingStudy,
    "text": TextStudy,
    "image": ImageStudy,
    "importances": ImportancesStudy,
}


def _study(given: Any) -> Study:
    kind = given.get("kind", "table") if isinstance(given, dict) else "table"
    return KINDS[one_of("kind", kind, list(KINDS))].model_validate(given)


class Config(Settings):
    """Paths are relative to the folder in which the workflow runs."""

    seed: Whole = Field(0, ge=0, lt=2**32)
    """Decides every split, sample and tie."""
    studies: dict[Name, Annotated[Study, PlainValidator(_study)]] = Field(min_length=1)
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
