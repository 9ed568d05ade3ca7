"""What the plan needs to know of a transformer, without loading it."""

from dataclasses import dataclass

from xai_audit.networks.downloads import config_of


@dataclass(frozen=True)
class ModelCard:
    classifies: bool
    classes: list[str]


def card_of(model: str) -> ModelCard:
    config = config_of(model)
    names = config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
    classes = [str(names[key]) for key in sorted(names, key=int)]
    kinds = config.get("architectures") or []
    return ModelCard(
        any(kind.endswith("ForSequenceClassification") for kind in kinds),
        classes if len(classes) > 1 else [f"not {classes[0]}", *classes],
    )
