"""A model on the Hugging Face hub, or in a folder like the hub's."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from xai_audit.core.errors import InputError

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


def fetch(name: str, folder: Path) -> None:
    """Copy a model to where jobs can load it without a network."""
    for weights in _WEIGHTS:
        patterns = [*_DESCRIPTIONS, weights]
        with _asking_for(name) as hub:
            cached = Path(
                hub.snapshot_download(name, allow_patterns=patterns, ignore_patterns="*/*")
            )
        if any(cached.glob(weights)):
            folder.mkdir()
            for file in (file for pattern in patterns for file in cached.glob(pattern)):
                shutil.copyfile(file, folder / file.name)
            return
    raise InputError(f"The hub has no PyTorch weights for {name}. {_WAY_FORWARD}")


def from_pretrained(kind: str, folder: Path, **options: Any) -> Any:
    """Load with one of transformers' Auto classes. No code that comes with a model is run."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with loading(folder):
        return getattr(transformers, kind).from_pretrained(
            folder, trust_remote_code=False, **options
        )


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"The model in {folder} cannot be loaded: {reason}") from error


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
