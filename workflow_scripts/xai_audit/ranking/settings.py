"""A study of a ranker of papers."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PlainValidator, model_validator

from xai_audit.common.stages import Outline
from xai_audit.settings.base import OneOrMore, Settings, Text, Whole, checked
from xai_audit.settings.boosting import TREE_LIBRARIES, XGBoost
from xai_audit.settings.sources import (
    Encoding,
    Function,
    Source,
    check_readable,
    function_in,
    local_path,
    path_of,
)
from xai_audit.settings.study import ExplainedStudy, one_shard_each
from xai_audit.support.errors import InputError, listing


def _stripped(text: str) -> str:
    if not text.strip():
        raise ValueError("this is blank.")
    return text.strip()


_Words = Annotated[Text, AfterValidator(_stripped)]


class S2Search(Settings):
    """Your own install of s2search, without its correction that depends on the batch."""

    s2search: str
    """The folder with its language models and `lightgbm_model.pickle`. Loading that file runs
    code, so name only one that you trust."""
    year: Whole = Field(2022, ge=1900, le=9999)
    """The year from which it counts a paper's age, in place of the clock's."""


def _ranker(given: Any) -> Function | S2Search | Literal["xgboost"]:
    if given == "xgboost":
        return "xgboost"
    if isinstance(given, dict):
        return S2Search.model_validate(given)
    if not (function := function_in(given)):
        raise ValueError(
            f'expected xgboost, "file.py:function" or {{s2search: folder}}, but found {given!r}.'
        )
    return function


def _files(given: Any) -> list[Source] | dict[str, Source]:
    by_subset = isinstance(given, dict) and not {"url", "sha256", "example"} & set(given)
    files = checked(dict[_Words, Source] if by_subset else OneOrMore[Source], given)
    if not files:
        raise ValueError("name at least one file.")
    return files


def _queries(given: Any) -> str | dict[str, str]:
    if not given or not isinstance(given, str | dict):
        raise ValueError(f"expected a CSV file, or lines of `subset: query`, but found {given!r}.")
    return given if isinstance(given, str) else checked(dict[_Words, _Words], given)


def read_queries(path: Path, encoding: str | None = None) -> dict[str, str]:
    from xai_audit.readers.cells import rows_of

    queries = dict[str, str]()
    for place, (subset, query) in rows_of(path, ["subset", "query"], encoding):
        if queries.setdefault(subset, query) != query:
            raise InputError(f"{place}: a second query for {subset!r}.")
    return queries


class RankingStudy(ExplainedStudy):
    """A ranker of papers by title, abstract, venue, authors, year and citations. Each subset of
    the papers, with its query, is one data set."""

    default_methods = (
        *("shapley", "kernel_shap", "preddiff", "mean_centroid_preddiff", "ale", "anchor"),
        "random",
    )

    prepared_by = ("data", "query_of", "model", "relevance", "encoding")
    trained_by = ("model", "xgboost", "halved")

    kind: Literal["ranking"]
    data: Annotated[list[Source] | dict[str, Source], PlainValidator(_files)]
    """JSON Lines of papers: a path, `{url, sha256}`, or a list of them. A paper is in each subset
    that its `categories` name. Or a mapping of subset to file, which needs no categories."""
    queries: Annotated[str | dict[str, str], PlainValidator(_queries)]
    """A CSV file of `subset,query`, or a mapping. Other categories are counted and skipped."""
    model: Annotated[Function | S2Search | Literal["xgboost"], PlainValidator(_ranker)] = "xgboost"
    """A ranker that the workflow trains, `"file.py:score"`, or `{s2search: folder}`."""
    relevance: str | None = None
    """A CSV file of `query,paper,relevance` for the trained ranker to learn from, where `paper` is
    a record's `id`. Default: it learns which papers are in a query's subset."""
    xgboost: XGBoost = Field(default_factory=XGBoost)
    """The trained ranker's settings."""
    encoding: Encoding | None = None
    """The encoding of the two CSV files, if it is not UTF-8. JSON always is."""

    @cached_property
    def query_of(self) -> dict[str, str]:
        if isinstance(self.queries, dict):
            return self.queries
        return read_queries(local_path(self.queries), self.encoding)

    @property
    def sources(self) -> list[Source]:
        return list(self.data.values()) if isinstance(self.data, dict) else self.data

    @property
    def model_files(self) -> list[Path]:
        if isinstance(model := self.model, S2Search):
            return [path_of(model.s2search) / "lightgbm_model.pickle"]
        if isinstance(model, Function):
            return [path_of(model.file)]
        return [path_of(self.relevance)] if self.relevance else []

    @property
    def heavy_imports(self) -> tuple[str, ...]:
        return TREE_LIBRARIES if self.model == "xgboost" else ()

    @property
    def best_case(self) -> Outline:
        return Outline(one_shard_each(list(self.query_of)), fits=self.model == "xgboost")

    @property
    def is_foreseeable(self) -> bool:
        return True

    def check_files(self, memory_mb: float | None = None) -> None:
        super().check_files()
        for path in self.model_files:
            check_readable(path)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.model != "xgboost" and (unused := {"relevance", "xgboost"} & self.model_fields_set):
            raise ValueError(
                f"`{min(unused)}` is for the trained ranker, but `model` names another."
            )
        if isinstance(self.data, dict) and (lacking := set(self.query_of) - set(self.data)):
            raise ValueError(f"`data` has no file for these subsets: {listing(sorted(lacking))}.")
        return self
