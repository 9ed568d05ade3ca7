"""One pass per image for all methods' maps, and one more per distinct map."""

import io
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from xai_audit.core.errors import InputError
from xai_audit.core.images import (
    MappedImage,
    Memo,
    View,
    enlarged,
    most_disputed,
    scaled,
    similarities,
)
from xai_audit.core.parallel import thread_map
from xai_audit.core.progress import Progress
from xai_audit.core.results import Effort
from xai_audit.core.seeds import stream
from xai_audit.core.types import Array
from xai_audit.data.image_files import read_image
from xai_audit.methods.base import method_of
from xai_audit.models.vision.network import Network


@dataclass(frozen=True)
class Mapper:
    network: Network
    folder: Path
    methods: Mapping[str, Callable[[View], Array]]
    seed: int = 0
    threads: int = 1

    def pixels(self, name: str) -> Array:
        return self.network.pixels(read_image(self.folder / name))

    def maps(self, name: str, pixels: Array, explained: int | None) -> tuple[Array, Array]:
        """The logits, and each method's map."""
        logits, activations, gradients = self.network.look(pixels, explained)
        maps = []
        for label, draw in self.methods.items():
            view = View(activations, gradients, stream(self.seed, "map", label, name))
            with np.errstate(all="ignore"):
                drawn = np.asarray(draw(view))
            if drawn.shape != view.shape:
                raise InputError(
                    f"{label} gave a map of shape {drawn.shape}, not the layer's {view.shape}."
                )
            maps.append(scaled(drawn))
        return logits, np.array(maps)

    def explain(
        self, names: Sequence[str], classes: Sequence[int | None], memo: Memo
    ) -> tuple[list[MappedImage], Effort]:
        progress = Progress(len(names), "images")
        lock = threading.Lock()
        seconds = [0.0]

        def explain_one(number: int) -> MappedImage:
            name = names[number]
            started = time.perf_counter()
            pixels = self.pixels(name)
            logits, maps = self.maps(name, pixels, classes[number])
            predicted = int(logits.argmax())
            looked = time.perf_counter()
            explained = predicted if (given := classes[number]) is None else given

            def masked(new: list[Array]) -> Array:
                images = [pixels * enlarged(one, self.network.size) for one in new]
                return self.network.logits(images)[:, explained]

            found, first = memo.scores(name, maps, masked)
            with lock:
                seconds[0] += looked - started + (time.perf_counter() - looked) / sum(first)
            progress.advance()
            return MappedImage(name, explained, predicted, logits[explained], maps, found)

        images = thread_map(explain_one, range(len(names)), self.threads)
        return images, Effort(2 * len(names), 2 * len(names), seconds[0])

    def after_shuffling(self, images: Sequence[MappedImage], last_layer_only: bool) -> Array:
        """By image and method, how like the map is to what it was. The weights stay shuffled."""
        self.network.shuffle_weights(last_layer_only, self.seed)

        def compare(image: MappedImage) -> Array:
            _, maps = self.maps(image.name, self.pixels(image.name), image.explained)
            return similarities(image.maps, maps).diagonal()

        return np.array(thread_map(compare, images, self.threads))

    def with_pictures(self, images: list[MappedImage], real: Sequence[bool]) -> list[MappedImage]:
        shown = {image.name for image in most_disputed(images, real)}
        return [
            replace(i, picture=_jpeg(self.pixels(i.name))) if i.name in shown else i for i in images
        ]


def functions_of(described: Sequence[dict[str, Any]]) -> dict[str, Callable[[View], Array]]:
    return {
        one["label"]: partial(method_of(one).function, **one["parameters"]) for one in described
    }


def _jpeg(pixels: Array) -> Array:
    rgb = np.moveaxis(np.broadcast_to(pixels[:3], (3, *pixels.shape[1:])), 0, 2)
    Image.fromarray((255 * rgb.clip(0, 1)).round().astype(np.uint8)).save(
        file := io.BytesIO(), "JPEG", quality=92
    )
    return np.frombuffer(file.getvalue(), dtype=np.uint8)
