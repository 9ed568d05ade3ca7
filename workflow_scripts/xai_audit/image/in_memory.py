"""From the arguments of `audit()` to the settings of an image study."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from xai_audit.image.files import in_rgb
from xai_audit.image.views import ImageList, as_map
from xai_audit.settings.sources import Live
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError, spell
from xai_audit.support.user_code import call_users


def are_images(x: Any) -> bool:
    if isinstance(x, list | tuple):
        return bool(x) and (isinstance(x[0], Image.Image) or getattr(x[0], "ndim", 0) == 3)
    return (
        Path(x).expanduser().is_dir() if isinstance(x, str | Path) else getattr(x, "ndim", 0) == 4
    )


def as_settings(model: Any, x: Any, y: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """An image in memory is named by its position."""
    from xai_audit.image.sources import Classifier, classifier_of

    size = np.resize(settings.get("size", 224), 2).tolist()
    if not isinstance(model, Live | str | Path):
        own = call_users("Copying the model", copy.deepcopy, model)
        model = Live(classifier_of(own, "`model`", size))
    settings = settings | {
        "kind": "image",
        "model": model if isinstance(model, Live) else str(model),
    }
    if isinstance(x, str | Path):
        if y is not None:
            raise InputError(
                "A folder's labels are in its labels.csv or its subfolders, not in `y`."
            )
        return settings | {"data": str(x)}
    if not len(x):
        raise InputError("`X` holds no image.")
    if (
        isinstance(x, list | tuple)
        and len({getattr(one, "shape", None) for one in x} - {None}) == 1
    ):
        x = np.array([one.detach().cpu().float() if hasattr(one, "detach") else one for one in x])
    if isinstance(x, list | tuple):
        if not all(isinstance(image, Image.Image) for image in x):
            raise InputError("`X` must hold only PIL images, or tensors of one shape.")
        images: Any = [in_rgb(ImageOps.exif_transpose(image)) for image in x]
    elif not isinstance(model, Live):
        raise InputError("For a tensor of images, give the module itself as `model`.")
    else:
        images, transform = _normalised(x)
        settings["model"] = Live(
            Classifier(model.value.module, transform, model.value.classes, False)
        )
    held = {str(number): image for number, image in enumerate(images)}
    if y is None:
        return settings | {"data": Live((held, None))}
    labels = y.tolist() if hasattr(y, "tolist") else list(y)
    if np.shape(labels) != (len(held),):
        raise InputError(f"`X` has {len(held):,} images, but `y` has the shape {np.shape(labels)}.")
    return settings | {"data": Live((held, dict(zip(held, map(spell, labels), strict=True))))}


def given_maps(source: str, given: Any, images: ImageList) -> dict[str, Array]:
    """From a map for each image in turn, or from maps by the images' names."""
    if hasattr(given, "keys"):
        by_name = {str(name): one for name, one in given.items()}
    elif not images.held:
        raise InputError(f"{source} must be a dict by the names of the folder's files.")
    elif not hasattr(given, "__len__") or len(given) != len(images.held):
        raise InputError(f"{source} must hold a map for each of the {len(images.held):,} images.")
    else:
        by_name = dict(zip(images.held, given, strict=True))
    if lacking := [name for name in images.names if name not in by_name]:
        raise InputError(f"{source} has no map for the image {lacking[0]}.")
    return {name: as_map(by_name[name], f"In {source}, the map of {name}") for name in images.names}


def _normalised(batch: Any) -> tuple[Array, Any]:
    """The pixels from 0 to 1, and a transform that leads back. Unless all values lie between those
    two, each channel's lowest is taken for black and its highest for white."""
    values = np.asarray(batch.detach().cpu().float() if hasattr(batch, "detach") else batch)
    if not np.isfinite(values := values.astype(np.float32)).all():
        raise InputError("`X` holds NaN or an infinite value.")
    _, channels, height, width = values.shape
    low, high = (end(values, axis=(0, 2, 3), keepdims=True)[0] for end in (np.min, np.max))
    if low.min() >= 0 and high.max() <= 1:
        low, high = 0 * low, 0 * high + 1
    span = np.where(high > low, high - low, 1)

    def transform(image: Image.Image) -> Array:
        rgb = np.moveaxis(np.asarray(image.resize((width, height)), np.float32) / 255, 2, 0)
        return low + span * (rgb if channels == 3 else rgb.mean(axis=0))

    return (values - low) / span, transform
