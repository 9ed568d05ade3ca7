"""From a folder of images to shards. Each image is one data set."""

import importlib.util
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from xai_audit.common.stages import Need, Outline, Prepared, Shard, Trained
from xai_audit.core.split import Rows, Schema, Split
from xai_audit.image.files import check_images
from xai_audit.image.folder import list_images, sampled
from xai_audit.image.given import find_masks, read_boxes
from xai_audit.image.masker import PixelMasker
from xai_audit.image.model import ImageModel
from xai_audit.image.settings import TORCHVISION, ImageStudy
from xai_audit.image.views import ImageList
from xai_audit.settings.sources import Function, Live, path_of
from xai_audit.support.parallel import cores
from xai_audit.support.privacy import public

# Loading torch takes as long as a dozen images.
SHARD_IMAGES = 250
# So a pass of ResNet50 takes about 1,000 rows of the budget.
OPERATIONS_PER_ROW = 8e6


def prepare(study: ImageStudy, files: dict[str, Path]) -> Prepared:
    most = study.sample_size
    if isinstance(live := study.data, Live):
        held, labels = live.value
        listing = sampled("", list(held), labels if study.labels else None, study.seed, most, [])
        images = replace(listing.images, held=held)
    else:
        listing = list_images(path_of(live), study.seed, most, study.labels, study.encoding)
        check_images(images := listing.images, cores())
    if study.boxes:
        boxes = read_boxes(path_of(study.boxes), listing.files, study.encoding)
        images = replace(images, marks={n: boxes[n] for n in images.names if n in boxes})
    elif study.masks:
        images = replace(images, marks=find_masks(path_of(study.masks), images))
    starts = enumerate(range(0, len(names := images.names), SHARD_IMAGES), start=1)
    shards = {str(number): [names[start : start + SHARD_IMAGES]] for number, start in starts}
    outline, probe = replace(study.best_case, shards=shards), None
    if study.trial:
        size, layer, budget = study.trial
        model = ImageModel(
            _source(study, size),
            study.model_folder,
            layer,
            [],
            replace(images, labels=None, all_labels=[]),
        )
        outline = _tried(model, outline, budget)
        probe = model.first_logits if isinstance(study.model, Function) else None
    named = "in memory" if isinstance(study.model, Live) else public(str(study.model))
    facts = listing.overview.facts | {"Model": named}
    return Prepared(outline, replace(listing.overview, facts=facts), images, probe)


def train(study: ImageStudy, data: ImageList, shard: str, fitted: Any, threads: int) -> Trained:
    """The network is given, and is loaded by the jobs that ask it."""
    source, offset = _source(study, study.size), (int(shard) - 1) * SHARD_IMAGES
    model = ImageModel(source, study.model_folder, study.layer, study.classes, data, not offset)
    names = data.names[offset : offset + SHARD_IMAGES]
    return Trained(
        Shard([names], split_of, dict.fromkeys(names, model), PixelMasker, offset),
        probe=model.first_logits if "file" in source else None,
    )


def _source(study: ImageStudy, size: list[int]) -> dict[str, Any]:
    if isinstance(given := study.model, Live):
        return {"live": given.value}
    if isinstance(given, Function):
        return {"file": str(path_of(given.file)), "function": given.function, "size": size}
    if not path_of(given).is_dir() and given.startswith(TORCHVISION):
        return {"torchvision": given.removeprefix(TORCHVISION)}
    return {}


def _tried(model: ImageModel, outline: Outline, budget: int) -> Outline:
    network = model.network
    lacks = {
        Need.LAYER: not network.layer,
        Need.GRADIENTS: not (importlib.util.find_spec("captum") and network.has_gradients()),
        Need.ATTENTION: network.attention(network.mean_colour) is None,
    }
    from xai_audit.networks.devices import speed_of

    rows = max(1, network.operations() / OPERATIONS_PER_ROW) * len(model.images.names)
    allows = tuple(need for need in outline.allows if not lacks.get(need))
    return replace(outline, allows=allows, passes=budget * speed_of(network.device) / rows)


def split_of(image: str) -> Split:
    """Its pixels are read when the masker needs them."""
    rows = Rows(np.empty((1, 0)), np.full(1, np.nan), np.array([image]))
    return Split(image, Schema([], "multiclass"), rows, rows, rows)
