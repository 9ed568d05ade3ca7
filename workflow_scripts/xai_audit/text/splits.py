"""From corpora to data sets. A part of a text is its row's number, or missing if it is empty."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from xai_audit.common.results import Overview
from xai_audit.core.split import Feature, Rows, Schema, Split
from xai_audit.readers.limits import MOST_CLASSES
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError, listing, suggestion
from xai_audit.table.folding import Folding, fold_table
from xai_audit.table.recipe import TableRecipe
from xai_audit.table.targets import Target
from xai_audit.text.corpus import Corpus
from xai_audit.text.near_copies import group_near_copies


def prepare_texts(
    corpora: Mapping[str, Corpus], recipe: TableRecipe
) -> tuple[list[tuple[Split, list[list[str]]]], Overview]:
    """Each data set with its corpus's texts. A recipe has `classes` if its model is given."""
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


def _split(name: str, corpus: Corpus, groups: Array, recipe: TableRecipe) -> Iterable[Split]:
    schema, rows = _encode(name, corpus, recipe)
    folding = Folding(recipe, trains=not recipe.classes)
    if groups.max() + 1 < folding.fewest_groups:
        raise InputError(
            f"Too few texts in {name}: {groups.max() + 1} that are not near-copies of each other, "
            f"and `folds: {recipe.folds}` needs {folding.fewest_groups}."
        )
    score = Target(rows.y, schema.classes).score(replace(recipe, target=name))
    table = fold_table(schema, rows, groups, folding, score)
    return (
        map(table.split, table.names)
        if recipe.folds > 1
        else [replace(table.split("fold1"), name=name)]
    )


def _encode(name: str, corpus: Corpus, recipe: TableRecipe) -> tuple[Schema, Rows]:
    classes = recipe.classes or sorted(set(corpus.labels))
    if len(classes) < 2:
        raise InputError(f"{name} has only one class, {classes[0]!r}. There is nothing to learn.")
    if len(classes) > MOST_CLASSES:
        raise InputError(f"{name} has {len(classes):,} classes. The limit is {MOST_CLASSES:,}.")
    position = class_positions(name, sorted(set(corpus.labels)), classes)
    present = np.array([list(map(bool, row)) for row in corpus.texts])
    if not present.any():
        raise InputError(f"Every text of {name} is empty.")
    x = np.where(present, np.arange(len(present))[:, None], np.nan)
    features = [Feature(p, [], not c.any()) for p, c in zip(corpus.parts, present.T, strict=True)]
    y = np.array([position[label] for label in corpus.labels], dtype=float)
    schema = Schema(features, Target(y, classes).task, classes, optional=True)
    return schema, Rows(x, y, np.array(corpus.ids))


def class_positions(name: str, labels: list[str], classes: list[str]) -> dict[str, int]:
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
