"""From corpora to data sets. A part of a text is its row's number, or missing if it is empty."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from xai_audit.common.dealing import deal, halves
from xai_audit.common.results import Overview
from xai_audit.common.scores import score_for
from xai_audit.core.split import Feature, Rows, Schema, Split
from xai_audit.readers.limits import MOST_CLASSES
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError, listing, suggestion
from xai_audit.support.seeds import stream
from xai_audit.table.folded import FoldedTable, fold_names
from xai_audit.table.folding import Folding, check_parts
from xai_audit.text.corpus import Corpus
from xai_audit.text.near_copies import group_near_copies


@dataclass(frozen=True)
class TextRecipe:
    seed: int = 0
    folds: int = 1
    halved: bool = True
    score: str | None = None
    classes: list[str] | None = None
    """Those of a model that is already fine-tuned, in the order of its outputs."""


def prepare_texts(
    corpora: Mapping[str, Corpus], recipe: TextRecipe
) -> tuple[list[tuple[Split, list[list[str]]]], Overview]:
    """Each data set with its corpus's texts."""
    parts = next(iter(corpora.values())).parts
    prepared = []
    facts = {}
    notes = []
    for name, corpus in corpora.items():
        if set(corpus.parts) != set(parts):
            raise InputError(f"{name} has the parts {listing(corpus.parts)}, not {listing(parts)}.")
        order = [corpus.parts.index(part) for part in parts]
        corpus = replace(
            corpus, parts=parts, texts=[[row[c] for c in order] for row in corpus.texts]
        )
        groups, similarity = group_near_copies(corpus.essences, corpus.families)
        prepared += [(split, corpus.texts) for split in _split(name, corpus, groups, recipe)]
        sizes = (f"{label} {size:,}" for label, size in Counter(corpus.labels).most_common())
        facts[f"Corpus {name}"] = (
            f"{len(groups):,} texts: {listing(sizes)}. They form {groups.max() + 1:,} groups of "
            f"near-copies, at a similarity of {similarity:g}, and no group is split."
        )
        notes += [f"{name}: {note}" for note in corpus.notes]
    whole = "Each corpus" if recipe.classes else "The held-out 20% of each corpus"
    facts["Data sets"] = f"{recipe.folds} folds" if recipe.folds > 1 else whole
    return prepared, Overview(parts, facts, notes)


def _split(name: str, corpus: Corpus, groups: Array, recipe: TextRecipe) -> Iterator[Split]:
    schema, rows = _encode(name, corpus, recipe)
    trains = recipe.classes is None
    folding = Folding(folds=recipe.folds, halved=recipe.halved, trains=trains)
    if groups.max() + 1 < folding.fewest_groups:
        raise InputError(
            f"Too few texts in {name}: {groups.max() + 1} that are not near-copies of each other, "
            f"and `folds: {recipe.folds}` needs {folding.fewest_groups}."
        )
    strata = rows.y.astype(int)
    rng = stream(recipe.seed, name)
    fold = deal(groups, strata, folding.parts, rng)
    judging = halves(groups, strata, fold, rng)
    names = fold_names(recipe.folds) if recipe.folds > 1 else [name]
    table = FoldedTable(
        schema, rows, names, fold, judging, recipe.halved, "others" if trains else "all"
    )
    check_parts(table, score_for(schema.task, recipe.score), trains)
    return map(table.split, names)


def _encode(name: str, corpus: Corpus, recipe: TextRecipe) -> tuple[Schema, Rows]:
    classes = recipe.classes or sorted(set(corpus.labels))
    if len(classes) < 2:
        raise InputError(f"{name} has only one class, {classes[0]!r}. There is nothing to learn.")
    if len(classes) > MOST_CLASSES:
        raise InputError(f"{name} has {len(classes):,} classes. The limit is {MOST_CLASSES:,}.")
    position = _positions(name, sorted(set(corpus.labels)), classes)
    present = np.array([list(map(bool, row)) for row in corpus.texts])
    if not present.any():
        raise InputError(f"Every text of {name} is empty.")
    x = np.where(present, np.arange(len(present))[:, None], np.nan)
    features = [Feature(p, [], not c.any()) for p, c in zip(corpus.parts, present.T, strict=True)]
    schema = Schema(
        features, "binary" if len(classes) == 2 else "multiclass", classes, optional=True
    )
    if schema.task not in (score := score_for(schema.task, recipe.score)).tasks:
        raise InputError(
            f"The score {score.name} does not fit the {len(classes)} classes of {name}."
        )
    y = np.array([position[label] for label in corpus.labels], dtype=float)
    return schema, Rows(x, y, np.array(corpus.ids))


def _positions(name: str, labels: list[str], classes: list[str]) -> dict[str, int]:
    """All by name, or all by number where no class's name holds another number."""
    for spell in (str, str.casefold):
        if set(map(spell, labels)) <= set(names := list(map(spell, classes))):
            return {label: names.index(spell(label)) for label in labels}
    plain = all(re.sub(r"\D", "", title) in ("", str(n)) for n, title in enumerate(classes))
    if plain and all(label.isdecimal() and int(label) < len(classes) for label in labels):
        return {label: int(label) for label in labels}
    odd = next(label for label in labels if label not in classes)
    raise InputError(
        f"The model has no class {odd!r}, which {name} holds. {suggestion(odd, classes)} List "
        "its outputs' labels in order under `classes`, or set `fine_tune: true`."
    )
