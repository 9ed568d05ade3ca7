"""From corpora to a sample of texts, each a data set with its own model."""

import importlib.util
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from xai_audit.common.options import JUDGED_ROWS, MODEL_ROW_BUDGET
from xai_audit.common.results import Overview
from xai_audit.common.stages import Need, Prepared, Shard, Trained
from xai_audit.core.split import Split
from xai_audit.settings.sources import Live, path_of
from xai_audit.settings.study import one_shard_each
from xai_audit.support.errors import InputError, count
from xai_audit.support.privacy import public
from xai_audit.support.seeds import stream
from xai_audit.text.corpus import Corpus, read_java
from xai_audit.text.settings import TextStudy
from xai_audit.text.splits import class_positions, prepare_texts
from xai_audit.text.words import loading
from xai_audit.text.words.functions import FunctionReader
from xai_audit.text.words.masker import WordMasker
from xai_audit.text.words.passages import Passage, read_passages
from xai_audit.text.words.sentence import Reader, Sentence
from xai_audit.text.words.splitting import overlaps

TRIED_TEXTS = 32
# What the usual budget is in tokens, at the speed of DistilBERT: under ten minutes on two cores.
USUAL_TOKENS = 520_000
# The default methods and their judging take about so many passes for a text, and so many more for
# each word that is told apart. The yardstick's search takes its own for each word.
PASSES, PASSES_PER_PLAYER, PASSES_OF_SEARCH = 475, 14, 25
FEWEST_PLAYERS, MOST_PLAYERS = 16, 256
SEARCHING_SPEED, FEWEST_SEARCHED_TEXTS = 10, 20


@dataclass(frozen=True)
class Passages:
    """Those of one corpus or fold that may be explained, in a seeded order."""

    passages: list[Passage]
    classes: list[str]
    labels: dict[str, int]
    reader: Reader | None = None
    """Unless it is a transformer, which is loaded from where it is or was fine-tuned to."""
    split: Split | None = None
    texts: list[list[str]] | None = None
    """With `split`, what a fine-tuning takes."""


def prepare(study: TextStudy) -> Prepared:
    corpora = {name: _read(study, name) for name in study.data}
    every = [passage for passages in corpora.values() for passage in passages]
    labels = sorted({passage.label for passage in every if passage.label is not None})
    with suppress(ValueError):
        labels = sorted(labels, key=float)
    tried = [every[n].text for n in stream(0, "tried").permutation(len(every))[:TRIED_TEXTS]]
    reader, overview = loading.reader_for(study, tried, labels), Overview([], {}, [])
    if reader.classes:
        numbers = class_positions("the corpus", labels, reader.classes)
        data = {name: Passages(some, reader.classes, numbers) for name, some in corpora.items()}
    else:
        data, overview = _to_fine_tune(study, corpora)
    allows, failures = _abilities(reader)
    if Need.MARKS in study.best_case.allows:
        if all(passage.marks is None for passage in every):
            raise InputError("`rationales` marks no word of any text.")
        allows.append(Need.MARKS)
    shards = one_shard_each(list(data))
    outline = replace(study.best_case, shards=shards, allows=tuple(allows), failures=failures)
    outline = replace(outline, fits=not reader.classes, forms=("words",))
    name = "in memory" if isinstance(study.model, Live) else public(str(study.model))
    facts = {"Model": f"{name}, {'as given' if reader.classes else 'fine-tuned per data set'}"}
    notes = [reader.reading.in_words] if isinstance(reader, FunctionReader) else []
    if notes and len(reader.classes) == len(labels) and not study.classes:
        notes.append(f"The model's classes are taken to be, in order: {', '.join(reader.classes)}.")
    kept = reader if isinstance(reader, FunctionReader) else None
    by_shard = {
        shard: replace(one, reader=kept, passages=_in_seeded_order(one.passages, study.seed))
        for shard, one in zip(shards, data.values(), strict=True)
    }
    overview = Overview([], overview.facts | facts, [*overview.notes, *notes])
    return Prepared(outline, overview, by_shard, loading.probe_of(study, tried))


def train(study: TextStudy, data: dict[str, Passages], shard: str, fitted: Path | None) -> Trained:
    """Reads as many texts as were asked for, or else as the budget allows."""
    own = data[shard]
    reader = own.reader or loading.transformer_for(study, own.classes, fitted)
    if not reader.masks:
        reader.others = _other_words(reader, own.passages[:JUDGED_ROWS])
    allowance = USUAL_TOKENS * reader.speed * study.budget / MODEL_ROW_BUDGET
    asked = len(own.passages) if study.explain_rows == "all" else study.explain_rows
    asked = max(asked or 0, study.judge_rows or 0)
    searched, facts = _can_search(reader, own.passages, allowance), dict[str, str]()
    models, spent, short, cut = dict[str, Sentence](), 0.0, 0, 0
    for passage in own.passages:
        if len(models) >= (asked or JUDGED_ROWS):
            break
        text, whole = passage.beginning(reader.limit)
        spans, tokens, owner = reader.read(text, whole)
        if len(spans) < 2:
            short += 1
            continue
        players = int(np.clip(allowance / 250 / len(tokens), FEWEST_PLAYERS, MOST_PLAYERS))
        passes = PASSES + PASSES_PER_PLAYER * min(players, len(spans))
        spent += (len(tokens) + 2) * (passes + searched * PASSES_OF_SEARCH * len(spans))
        if not asked and len(models) >= 2 and spent > allowance / len(data):
            break
        cut += spans[-1, 1] < whole[-1, 1]
        label = None if passage.label is None else own.labels[passage.label]
        marked = None if passage.marks is None else overlaps(spans, passage.marks).any(axis=1)
        models[passage.name] = Sentence(
            reader, passage.text, spans, tokens, owner, label, marked, facts, players, searched
        )
    if not models:
        raise InputError("No text has two words or more, so there is nothing to put in order.")
    facts["Texts" if len(data) == 1 else f"Texts of {shard}"] = (
        f"{len(models):,} of {len(own.passages):,}{' held out' * bool(fitted)}, explained by word."
        + f" {count(short, 'text')} of under two words did not count." * bool(short)
        + f" Of {cut:,}, the model reads only the beginning." * bool(cut)
    )
    split: Callable[[str], Split] = partial(_split_of, models)
    tried = [sentence.text for sentence in list(models.values())[:TRIED_TEXTS]]
    whole_shard = Shard([list(models)], split, dict(models), WordMasker)
    return Trained(whole_shard, probe=loading.probe_of(study, tried))


def _can_search(reader: Reader, passages: list[Passage], allowance: float) -> bool:
    """The search takes time by the square of a text's length, so long texts leave it out."""
    if reader.speed < SEARCHING_SPEED:
        return False
    read = [reader.read(*one.beginning(reader.limit)) for one in passages[:TRIED_TEXTS]]
    each = PASSES_OF_SEARCH * np.mean([len(spans) * len(tokens) for spans, tokens, _ in read])
    return bool(FEWEST_SEARCHED_TEXTS * each <= allowance)


def _split_of(models: dict[str, Sentence], name: str) -> Split:
    return models[name].split(name)


def _read(study: TextStudy, name: str) -> list[Passage]:
    source: Any = study.data[name]
    if isinstance(source, Live):
        return source.value
    if (path := path_of(source)).is_dir():
        java = read_java(
            path, study.keep_leaks, study.juliet_cwes, study.rare_share, study.encoding
        )
        rows = zip(java.ids, java.texts, java.labels, strict=True)
        passages = [Passage(str(file), "\n".join(parts), label) for file, parts, label in rows]
    else:
        columns = study.text, study.target, study.rationales
        passages = read_passages(path, columns, study.ignore, study.encoding)
    return (
        [replace(p, name=f"{name}/{p.name}") for p in passages] if len(study.data) > 1 else passages
    )


def _to_fine_tune(
    study: TextStudy, corpora: dict[str, list[Passage]]
) -> tuple[dict[str, Passages], Overview]:
    """Split as a corpus in parts is. Only the texts that a model has not learned are explained."""
    wholes, by_name = {}, {p.name: p for passages in corpora.values() for p in passages}
    for name, passages in corpora.items():
        if not (labels := [passage.label for passage in passages if passage.label is not None]):
            raise InputError("`target` must name the column of labels, to fine-tune the model.")
        texts, names = [p.text for p in passages], [p.name for p in passages]
        wholes[name] = Corpus(
            ["text"], [[t] for t in texts], labels, names, texts, [""] * len(texts), []
        )
    prepared, overview = prepare_texts(wholes, study.recipe([]))
    data = {}
    for split, texts_of_all in prepared:
        classes = split.schema.classes
        held_out = [by_name[name] for name in split.held_out.ids.tolist()]
        numbers = {label: number for number, label in enumerate(classes)}
        data[split.name] = Passages(held_out, classes, numbers, None, split, texts_of_all)
    return data, overview


def _in_seeded_order(passages: list[Passage], seed: int) -> list[Passage]:
    return [passages[number] for number in stream(seed, "texts").permutation(len(passages))]


def _abilities(reader: Reader) -> tuple[list[Need], dict[str, str]]:
    """Those that a transformer shows on a short text."""
    if isinstance(reader, FunctionReader):
        return [], {}
    text = Passage("", "a b c")
    sentence = Sentence(reader, text.text, *reader.read(*text.beginning(reader.limit)))

    def gradients() -> None:
        if not importlib.util.find_spec("captum"):
            raise InputError("Captum is not installed")
        reader.surface(sentence, 0).gradient.sum()

    allows, failures = [], {}
    attention: Callable[[], Any] = partial(reader.attention, sentence)
    trials = {Need.GRADIENTS: gradients, Need.ATTENTION: attention}
    for need, trial in trials.items():
        try:
            trial()
            allows.append(need)
        except (InputError, RuntimeError) as error:
            failures[need.name.lower()] = str(error).partition("\n")[0][:200]
    return allows, failures


def _other_words(reader: Reader, passages: list[Passage]) -> list[Any]:
    """Words of the corpus that are one token each, as often as they occur."""
    found = []
    for passage in passages:
        _, tokens, owner = reader.read(*passage.beginning(reader.limit))
        sizes = Counter(owner.tolist())
        found += [
            token for token, word in zip(tokens, owner.tolist(), strict=True) if sizes[word] == 1
        ]
    return found[:: 1 + len(found) // 2000]
