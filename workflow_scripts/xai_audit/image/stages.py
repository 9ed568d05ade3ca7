"""From a folder of images to shards. Each image is one data set."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from xai_audit.common.stages import Outline, Prepared, Shard, Trained
from xai_audit.core.split import Rows, Schema, Split
from xai_audit.image.files import check_images
from xai_audit.image.folder import list_images
from xai_audit.image.masker import PixelMasker
from xai_audit.image.model import ImageModel
from xai_audit.image.settings import TORCHVISION, ImageStudy
from xai_audit.image.views import ImageList
from xai_audit.settings.sources import Function, path_of
from xai_audit.support.parallel import cores
from xai_audit.support.privacy import public

# Loading torch takes as long as a dozen images.
SHARD_IMAGES = 250


def prepare(study: ImageStudy, files: dict[str, Path]) -> Prepared:
    most = study.sample_size
    listing = list_images(path_of(study.data), study.seed, most, study.labels, study.encoding)
    check_images(listing.images, cores())
    names = listing.images.names
    starts = enumerate(range(0, len(names), SHARD_IMAGES), start=1)
    shards = {str(number): [names[start : start + SHARD_IMAGES]] for number, start in starts}
    facts = listing.overview.facts | {"Model": public(str(study.model))}
    return Prepared(Outline(shards), replace(listing.overview, facts=facts), listing.images)


def train(study: ImageStudy, data: ImageList, shard: str, fitted: Any, threads: int) -> Trained:
    """The network is given, and is loaded by the jobs that ask it."""
    source = dict[str, Any]()
    if isinstance(given := study.model, Function):
        source = {"file": str(path_of(given.file)), "function": given.function, "size": study.size}
    elif not path_of(given).is_dir() and given.startswith(TORCHVISION):
        source = {"torchvision": given.removeprefix(TORCHVISION)}
    model = ImageModel(source, study.model_folder, study.layer, study.classes, data)
    offset = (int(shard) - 1) * SHARD_IMAGES
    names = data.names[offset : offset + SHARD_IMAGES]
    return Trained(
        Shard([names], split_of, dict.fromkeys(names, model), PixelMasker, offset),
        probe=model.first_logits if "file" in source else None,
    )


def split_of(image: str) -> Split:
    """Its pixels are read when the masker needs them."""
    rows = Rows(np.empty((1, 0)), np.full(1, np.nan), np.array([image]))
    return Split(image, Schema([], "multiclass"), rows, rows, rows)
