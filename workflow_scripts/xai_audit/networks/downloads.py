"""Fetching models, so that jobs can load them without a network."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from xai_audit.support.errors import InputError, suggestion

TORCHVISION_FILE, REVISION_FILE = "weights.pth", "hub_revision"
_WAY_FORWARD = "Check the name and the connection, or download it and give its folder as `model`."
_DESCRIPTIONS = ["*.json", "*.txt", "*.model"]
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")


def config_of(model: str) -> dict[str, Any]:
    """Its config.json, which the hub's cache keeps after the first time."""
    path = Path(model, "config.json")
    if not Path(model).is_dir():
        with _asking_for(model) as hub:
            cached = hub.try_to_load_from_cache(model, path.name)
            path = Path(
                cached if isinstance(cached, str) else hub.hf_hub_download(model, path.name)
            )
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"{model} has no readable config.json. Give a folder written by `save_pretrained`."
        ) from error


def fetch_from_hub(name: str, folder: Path) -> None:
    for weights in _WEIGHTS:
        patterns = [*_DESCRIPTIONS, weights]
        with _asking_for(name) as hub:
            cached = Path(
                hub.snapshot_download(name, allow_patterns=patterns, ignore_patterns="*/*")
            )
        if any(cached.glob(weights)):
            folder.mkdir()
            (folder / REVISION_FILE).write_text(cached.name)
            for file in (file for pattern in patterns for file in cached.glob(pattern)):
                shutil.copyfile(file, folder / file.name)
            return
    raise InputError(f"The hub has no PyTorch weights for {name}. {_WAY_FORWARD}")


def fetch_from_torchvision(name: str, folder: Path) -> None:
    import torch

    weights = torchvision_weights(name)
    try:
        state = weights.get_state_dict(progress=False, check_hash=True)
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"Could not download {weights.url} ({type(error).__name__}). Put that file into "
            f"{torch.hub.get_dir()}/checkpoints, or name a model on the Hugging Face hub."
        ) from error
    folder.mkdir()
    torch.save(state, folder / TORCHVISION_FILE)


def torchvision_weights(name: str) -> Any:
    import torchvision

    architecture, _, version = name.partition(".")
    known = torchvision.models.list_models(torchvision.models)
    if architecture not in known:
        raise InputError(f"torchvision has no {architecture!r}. {suggestion(architecture, known)}")
    versions = torchvision.models.get_model_weights(architecture).__members__
    if (version := version.upper() or "DEFAULT") not in versions:
        raise InputError(
            f"{architecture} has no weights {version}. {suggestion(version, versions)}"
        )
    return versions[version]


@contextmanager
def _asking_for(name: str) -> Iterator[Any]:
    import huggingface_hub.utils

    huggingface_hub.utils.disable_progress_bars()  # type: ignore[attr-defined]
    try:
        yield huggingface_hub
    except Exception as error:
        raise InputError(
            f"The model {name} is not a folder, and the hub did not give it "
            f"({type(error).__name__}). {_WAY_FORWARD}"
        ) from error
