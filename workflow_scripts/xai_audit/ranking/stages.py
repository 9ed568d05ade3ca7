"""From papers to subsets, each with its query's ranker."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from xai_audit.common.results import Quality
from xai_audit.common.stages import Prepared, Shard, Trained
from xai_audit.ranking.built_in import BuiltInRanker, train_ranker
from xai_audit.ranking.function import PROBED_PAPERS, FunctionRanker, load_s2search
from xai_audit.ranking.papers import Judgements
from xai_audit.ranking.records import read_records
from xai_audit.ranking.settings import RankingStudy, S2Search
from xai_audit.ranking.subsets import cut_into_subsets, read_subset
from xai_audit.settings.sources import Function, path_of
from xai_audit.support.seeds import stream
from xai_audit.support.user_code import load_object
from xai_audit.table.masker import FieldMasker


def prepare(study: RankingStudy, files: dict[str, Path]) -> Prepared:
    """Each subset's file opens with its name and query, and goes on with a paper per line."""
    from xai_audit.ranking.judgements import Membership, RelevanceTable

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
    if isinstance(given := study.model, Function):
        load = partial(load_object, path_of(given.file), given.function)
        model = FunctionRanker(str(given), load, query, texts)
        probe = model.probe(split.train.x[:PROBED_PAPERS])
        return Trained(Shard.of_one(split, model, FieldMasker), probe=probe)
    assert isinstance(given, S2Search)
    load = partial(load_s2search, str(path_of(given.s2search)), given.year)
    # It has no probe: it takes minutes to load, and its model's file tells all of it.
    return Trained(Shard.of_one(split, FunctionRanker("s2search", load, query, texts), FieldMasker))


def _in_words(study: RankingStudy) -> str:
    if isinstance(model := study.model, Function):
        return str(model)
    if isinstance(model, S2Search):
        return f"s2search as of {model.year}, without its correction"
    teacher = "the given relevances" if study.relevance else "which papers are in a subset"
    return f"XGBoost on match features, trained on {teacher}. It is not s2search."
