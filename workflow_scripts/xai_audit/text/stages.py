"""From corpora to data sets, each with its classifier."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from xai_audit.common.scores import score_for
from xai_audit.common.stages import Need, Prepared, Shard, Trained
from xai_audit.core.split import Split
from xai_audit.networks.hub import from_pretrained
from xai_audit.settings.sources import path_of
from xai_audit.support.privacy import public
from xai_audit.table.masker import FieldMasker
from xai_audit.text.assessment import assess
from xai_audit.text.classes import given_classes
from xai_audit.text.classifier import TextClassifier
from xai_audit.text.settings import TextStudy
from xai_audit.text.tokens import Tokens


@dataclass(frozen=True)
class Texts:
    split: Split
    texts: list[list[str]]
    """The whole corpus, by row and part."""


def prepare(study: TextStudy, files: dict[str, Path]) -> Prepared:
    from xai_audit.text.corpus import read_java, read_text_table
    from xai_audit.text.splits import prepare_texts

    study.check_files()
    if study.forms == ("words",):
        from xai_audit.text.words import stages

        return stages.prepare(study)
    classes = given_classes(study)
    corpora = {}
    for name, source in study.data.items():
        if (path := path_of(source)).is_dir():
            java = study.keep_leaks, study.juliet_cwes, study.rare_share
            corpora[name] = read_java(path, *java, study.encoding)
        else:
            assert study.target is not None
            corpora[name] = read_text_table(path, study.target, study.ignore, study.encoding)
    prepared, overview = prepare_texts(corpora, study.recipe(classes))
    outline = study.best_case
    if classes:
        why = {"retraining": "it takes `fine_tune: true`"}
        outline = replace(outline, allows=(Need.LABELS,), failures=why, fits=False)
    model = f"{public(str(study.model))}, {'as given' if classes else 'fine-tuned per data set'}"
    data = {shard: Texts(*one) for shard, one in zip(outline.shards, prepared, strict=True)}
    return Prepared(outline, replace(overview, facts=overview.facts | {"Model": model}), data)


def fit(study: TextStudy, data: Texts, folder: Path, checkpoint: Path) -> None:
    """Fine-tunes the model, and saves it in `folder`."""
    from xai_audit.text.fine_tuning import FineTuner

    base, split = study.model_folder, data.split
    tokens = Tokens.of(data.texts, base, study.max_tokens)
    tuner = FineTuner(tokens, str(base), study.seed, **study.training.model_dump())
    tuner.train(split.schema, split.train.x, split.train.y, checkpoint).save_pretrained(folder)
    from_pretrained("AutoTokenizer", base).save_pretrained(folder)
    checkpoint.unlink(missing_ok=True)


def train(
    study: TextStudy, data: dict[str, Any], shard: str, fitted: Path | None, threads: int
) -> Trained:
    """Tokenises each part of each text once, and measures the model on the held-out ones."""
    if not isinstance(data[shard], Texts):
        from xai_audit.text.words import stages

        return stages.train(study, data, shard, fitted)
    from xai_audit.text.fine_tuning import FineTuner

    split, folder = data[shard].split, fitted or study.model_folder
    tokens = Tokens.of(data[shard].texts, folder, study.max_tokens)
    model = TextClassifier.saved_in(folder, tokens)
    model.threads = threads
    qualities = assess(model, split, score_for(split.schema.task, study.score))
    tuner = FineTuner(tokens, str(study.model_folder), study.seed, **study.training.model_dump())
    return Trained(Shard.of_one(split, model, FieldMasker), qualities, tuner if fitted else None)
