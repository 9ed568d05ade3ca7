"""From papers to subsets, each with its query's ranker."""

import json
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from xai_audit.common.results import Quality
from xai_audit.common.stages import Prepared, Shard, Trained
from xai_audit.ranking.built_in import BuiltInRanker, train_ranker
from xai_audit.ranking.function import PROBED_PAPERS, FunctionRanker
from xai_audit.ranking.judgements import Membership, RelevanceTable
from xai_audit.ranking.papers import Judgements
from xai_audit.ranking.records import read_records
from xai_audit.ranking.settings import RankingStudy, S2Search
from xai_audit.ranking.subsets import cut_into_subsets, read_subset
from xai_audit.settings.sources import Function, path_of
from xai_audit.support.seeds import stream
from xai_audit.table.masker import FieldMasker


def prepare(study: RankingStudy, files: dict[str, Path]) -> Prepared:
    """Each subset's file opens with its name and query, and goes on with a paper per line."""
    teacher: Membership | RelevanceTable | None = None
    if study.relevance:
        teacher = RelevanceTable(path_of(study.relevance), study.encoding)
    elif study.best_case.fits:
        teacher = Membership(study.query_of, study.seed)
    by_subset = {name: files[shard] for shard, ((name,),) in study.best_case.shards.items()}
    for name, file in by_subset.items():
        file.write_text(json.dumps([name, study.query_of[name]]) + "\n")
    sources = (
        study.data.items() if isinstance(study.data, dict) else [(None, s) for s in study.data]
    )
    records = ((record, name) for name, one in sources for record in read_records(path_of(one)))
    observe: Callable[..., None] = teacher.observe if teacher else lambda *_: None
    overview = cut_into_subsets(records, by_subset, observe)
    overview = replace(overview, facts=overview.facts | {"Ranker": _in_words(study)})
    return Prepared(study.best_case, overview, teacher and teacher.judgements())


def fit(study: RankingStudy, judgements: Judgements) -> tuple[BuiltInRanker, Quality]:
    settings = study.xgboost.model_dump() | {"seed": study.seed}
    return train_ranker(judgements, settings, stream(study.seed, "unseen papers"))


def train(
    study: RankingStudy, data: Path, shard: str, fitted: BuiltInRanker | None, threads: int
) -> Trained:
    """Binds the ranker to the subset's query, which is the one time that texts are matched."""
    split, query, texts = read_subset(data, study.seed, study.halved)
    if fitted:
        return Trained(Shard.of_one(split, fitted.bind(query, texts), FieldMasker))
    source: dict[str, Any]
    if isinstance(given := study.model, Function):
        source = asdict(given) | {"file": str(path_of(given.file))}
    else:
        assert isinstance(given, S2Search)
        source = {"s2search": str(path_of(given.s2search)), "year": given.year}
    model = FunctionRanker(source, query, texts)
    # s2search takes minutes to load, and its model's file tells all of it.
    probe = model.probe(split.train.x[:PROBED_PAPERS]) if "file" in source else None
    return Trained(Shard.of_one(split, model, FieldMasker), probe=probe)


def _in_words(study: RankingStudy) -> str:
    if isinstance(model := study.model, Function):
        return str(model)
    if isinstance(model, S2Search):
        return f"s2search as of {model.year}, without its correction"
    teacher = "the given relevances" if study.relevance else "which papers are in a subset"
    return f"XGBoost on match features, trained on {teacher}. It is not s2search."
