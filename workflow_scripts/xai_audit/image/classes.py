"""Matching the labels of images with a model's classes."""

import re
from collections import defaultdict
from collections.abc import Sequence

from xai_audit.support.errors import InputError, listing, suggestion

IMAGENET_CLASSES = 1000
_WORDNET_ID = re.compile(r"n\d{8}")


def match_classes(
    labels: Sequence[str], names: Sequence[str], outputs: int, folders: bool = False
) -> tuple[dict[str, int], list[str], list[str]]:
    """Each label's class, a name for every class, and notes."""
    if names and len(names) != outputs:
        names = [f"not {names[0]}", *names] if len(names) == 1 and outputs == 2 else names
    if names and len(names) != outputs:
        raise InputError(f"`classes` lists {len(names):,} names, but the model has {outputs:,}.")
    spellings = [[name, *name.split(",")] for name in names]
    notes = []
    if outputs == IMAGENET_CLASSES and (not names or any(map(_WORDNET_ID.fullmatch, labels))):
        from timm.data import ImageNetInfo

        info = ImageNetInfo()
        names = names or [info.index_to_description(number) for number in range(outputs)]
        spellings = [[n, *n.split(","), i] for n, i in zip(names, info.label_names(), strict=True)]
    elif not names and not all(label.isdecimal() for label in labels):
        if len(labels) != outputs:
            raise InputError(
                f"The model has {outputs:,} classes without names, and the images have these "
                f"labels: {listing(labels)}. List the model's classes in order under `classes`."
            )
        names = sorted(labels)
        spellings = [[label] for label in sorted(labels)]
        notes.append(f"The model's classes are taken to be the labels in order: {listing(names)}.")
    elif (
        not names
        and folders
        and len(labels) == outputs
        and sorted(map(int, labels)) != [int(label) for label in sorted(labels)]
    ):
        raise InputError(
            "The class folders are numbered, and a model may have learned them as numbers or, as "
            "ImageFolder does, in the order 0, 1, 10, 11, 2. List them in its order under "
            "`classes`."
        )
    meant = defaultdict[str, set[int]](set)
    for number, some in enumerate(spellings):
        for spelling in some:
            meant[_key(spelling)].add(number)

    def number_of(label: str) -> int:
        exact = [number for number, name in enumerate(names) if name == label]
        numbers = exact or sorted(meant.get(_key(label), []))
        if len(numbers) > 1:
            raise InputError(
                f"The label {label!r} fits the classes {listing(numbers)}. Use its number."
            )
        if not numbers and not (label.isdecimal() and int(label) < outputs):
            hint = (
                f"They run from 0 to {outputs - 1}."
                if label.isdecimal()
                else suggestion(label, meant)
            )
            raise InputError(f"The label {label!r} is not among the model's classes. {hint}")
        return numbers[0] if numbers else int(label)

    shown = [name.partition(",")[0] for name in names] or [f"class {n}" for n in range(outputs)]
    return {label: number_of(label) for label in labels}, shown, notes


def _key(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())
