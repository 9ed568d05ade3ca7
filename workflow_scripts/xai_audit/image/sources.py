"""Loading an image classifier with its own preprocessing."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from xai_audit.networks.downloads import TORCHVISION_FILE, config_of, torchvision_weights
from xai_audit.networks.hub import from_pretrained
from xai_audit.support.errors import InputError, loading
from xai_audit.support.user_code import call_users, load_object


@dataclass
class Classifier:
    module: torch.nn.Module
    transform: Callable[[Image.Image], Any]
    """From an RGB image to the module's input."""
    classes: list[str] = field(default_factory=list)
    from_library: bool = True
    notes: list[str] = field(default_factory=list)


def load_classifier(source: dict[str, Any], folder: Path | None) -> Classifier:
    if "live" in source:
        return source["live"]
    if "file" in source:
        name = "{file}:{function}".format(**source)
        torch.manual_seed(0)
        built = call_users(name, load_object(Path(source["file"]), source["function"]))
        return classifier_of(built, name, source["size"])
    assert folder is not None
    if "torchvision" in source:
        return _torchvision(source["torchvision"], folder)
    config = config_of(str(folder))
    return _timm(folder, config) if "pretrained_cfg" in config else _transformers(folder)


def _torchvision(name: str, folder: Path) -> Classifier:
    import torchvision

    weights = torchvision_weights(name)
    usual = torch.hub.get_dir()
    # A builder sets options by its weights, and looks for them in a cache that a node lacks.
    with tempfile.TemporaryDirectory() as cache:
        cached = Path(cache, "checkpoints", weights.url.rpartition("/")[2])
        cached.parent.mkdir()
        cached.symlink_to((folder / TORCHVISION_FILE).resolve(strict=True))
        torch.hub.set_dir(cache)
        try:
            module = torchvision.models.get_model(name.partition(".")[0], weights=weights)
        finally:
            torch.hub.set_dir(usual)
    return Classifier(module, weights.transforms(), weights.meta["categories"])


def _timm(folder: Path, config: dict[str, Any]) -> Classifier:
    import timm

    with loading(folder):
        module = timm.create_model(f"local-dir:{folder}", pretrained=True)
    return Classifier(module, _timms_transform(module), config.get("label_names") or [])


def _timms_transform(module: torch.nn.Module) -> Any:
    import timm

    return timm.data.create_transform(**timm.data.resolve_model_data_config(module))


def _transformers(folder: Path) -> Classifier:
    module = from_pretrained("AutoModelForImageClassification", folder, dtype=torch.float32)
    return _with_processor(module, from_pretrained("AutoImageProcessor", folder))


def _with_processor(module: Any, processor: Any) -> Classifier:
    names = module.config.id2label
    return Classifier(
        module,
        lambda image: processor(image, return_tensors="pt")["pixel_values"][0],
        [names[number] for number in sorted(names)],
    )


def classifier_of(built: Any, name: str, size: list[int]) -> Classifier:
    """From a user's module, one with its transform or processor, or a transformers pipeline."""
    if getattr(built, "image_processor", None):
        built = built.model, built.image_processor
    module, transform = built if isinstance(built, tuple) and len(built) == 2 else (built, None)
    if not isinstance(module, torch.nn.Module):
        raise InputError(
            f"{name} gives {type(built).__name__}. It must give a torch.nn.Module, or one "
            "and the transform from a PIL image to its input."
        )
    module.float()
    if type(transform).__module__.startswith("transformers."):
        return _with_processor(module, transform)
    if isinstance(module, torch.jit.ScriptModule):
        raise InputError(
            f"{name} gives TorchScript, whose layers cannot be watched. Give the plain module."
        )
    if transform is not None:
        return Classifier(module, lambda image: call_users(name, transform, image), [], False)
    if hasattr(module, "pretrained_cfg"):
        return Classifier(module, _timms_transform(module), [], False)
    if type(module).__module__.startswith("torchvision."):
        note = "The module came without a transform, so it gets torchvision's usual one."
        return Classifier(
            module, torchvision_weights("resnet50.IMAGENET1K_V1").transforms(), [], False, [note]
        )

    def plain(image: Image.Image) -> Any:
        resized = image.resize((size[0], size[1]), Image.Resampling.BILINEAR)
        return np.moveaxis(np.asarray(resized, dtype=np.float32) / 255, 2, 0)

    note = "The module came without a transform, so it gets RGB from 0 to 1, at {} by {} pixels."
    return Classifier(module, plain, [], False, [note.format(*size)])
