"""From corpora to data sets, each with its classifier."""

from dataclasses import dataclass, replace
from pathlib import Path

from xai_audit.common.scores import score_for
from xai_audit.common.stages import Need, Prepared, Shard, Trained
from xai_audit.core.split import Split
from xai_audit.networks.downloads import config_of
from xai_audit.networks.hub import from_pretrained
from xai_audit.settings.sources import path_of
from xai_audit.support.errors import InputError, count
from xai_audit.support.privacy import public
from xai_audit.table.masker import FieldMasker
from xai_audit.table.recipe import TableRecipe
from xai_audit.text.assessment import assess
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

    classes = _given_classes(study)
    study.check_files()
    corpora = {}
    for name, source in study.data.items():
        if (path := path_of(source)).is_dir():
            java = study.keep_leaks, study.juliet_cwes, study.rare_share
            corpora[name] = read_java(path, *java, study.encoding)
        else:
            assert study.target is not None
            corpora[name] = read_text_table(path, study.target, study.ignore, study.encoding)
    recipe = TableRecipe(
        study.target,
        study.seed,
        study.fold_count,
        score=study.score,
        halved=study.halved,
        classes=classes,
    )
    prepared, overview = prepare_texts(corpora, recipe)
    outline = study.best_case
    if classes:
        why = {"retraining": "it takes `fine_tune: true`"}
        outline = replace(outline, allows=(Need.LABELS,), failures=why, fits=False)
    model = f"{public(study.model)}, {'as given' if classes else 'fine-tuned per data set'}"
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
    study: TextStudy, data: dict[str, Texts], shard: str, fitted: Path | None, threads: int
) -> Trained:
    """Tokenises each part of each text once, and measures the model on the held-out ones."""
    from xai_audit.text.fine_tuning import FineTuner

    split, folder = data[shard].split, fitted or study.model_folder
    tokens = Tokens.of(data[shard].texts, folder, study.max_tokens)
    model = TextClassifier.saved_in(folder, tokens)
    model.threads = threads
    qualities = assess(model, split, score_for(split.schema.task, study.score))
    tuner = FineTuner(tokens, str(study.model_folder), study.seed, **study.training.model_dump())
    return Trained(Shard.of_one(split, model, FieldMasker), qualities, tuner if fitted else None)


def _given_classes(study: TextStudy) -> list[str]:
    """The labels of the model's outputs, or none if it is to be fine-tuned."""
    config = config_of(str(study.model_folder))
    kinds = config.get("architectures") or []
    classifies = any(kind.endswith("ForSequenceClassification") for kind in kinds)
    if study.fine_tune or (study.fine_tune is None and not classifies):
        return []
    if not classifies:
        raise InputError(f"{study.model} is not a sequence classifier, so it must be fine-tuned.")
    names = config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
    own = [str(names[key]) for key in sorted(names, key=int)]
    own = own if len(own) > 1 else [f"not {own[0]}", *own]
    if study.classes and len(study.classes) != len(own):
        listed = count(len(study.classes), "label")
        raise InputError(f"`classes` lists {listed}, but {study.model} has {len(own)} classes.")
    return study.classes or own
