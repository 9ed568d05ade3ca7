"""The classes of a transformer that is given."""

from typing import Any

from xai_audit.networks.downloads import config_of
from xai_audit.support.errors import InputError, count
from xai_audit.text.settings import TextStudy


def given_classes(study: TextStudy) -> list[str]:
    """The labels of the model's outputs, or none if it is to be fine-tuned."""
    config = config_of(str(study.model_folder))
    if study.fine_tune or (study.fine_tune is None and not _classifies(config)):
        return []
    return classes_in(config, study.classes, str(study.model))


def classes_in(config: dict[str, Any], named: list[str], model: str) -> list[str]:
    if not _classifies(config):
        raise InputError(f"{model} is not a sequence classifier, so it must be fine-tuned.")
    names = config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
    own = [str(names[key]) for key in sorted(names, key=int)]
    own = own if len(own) > 1 else [f"not {own[0]}", *own]
    if named and len(named) != len(own):
        raise InputError(
            f"`classes` lists {count(len(named), 'label')}, but {model} has {len(own)} classes."
        )
    return named or own


def _classifies(config: dict[str, Any]) -> bool:
    kinds = config.get("architectures") or []
    return any(kind.endswith("ForSequenceClassification") for kind in kinds)
