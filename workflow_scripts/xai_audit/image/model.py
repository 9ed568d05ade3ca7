"""An image classifier with the images of its study. torch is imported when it is first asked."""

import threading
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from xai_audit.core.model import Model
from xai_audit.image.classes import match_classes
from xai_audit.image.views import ImageList
from xai_audit.support.arrays import Array

if TYPE_CHECKING:
    from xai_audit.image.network import Network

_LOADING = threading.Lock()


@dataclass(frozen=True)
class Loaded:
    network: Network
    class_of: dict[str, int]
    """By the name of an image that has a label."""
    class_names: list[str]
    notes: list[str]


@dataclass
class ImageModel(Model):
    """A row is an image's pixels, from 0 to 1."""

    source: dict[str, Any]
    folder: Path | None
    layer: str | None
    named_classes: list[str]
    images: ImageList
    pictured: bool = True
    """Whether a page may show its images."""

    def predict(self, x: Array) -> Array:
        return self.network.logits(list(x.reshape(len(x), -1, *self.network.size)))

    def shuffled(
        self, last_layer_only: bool, mirrored: bool, seed: int
    ) -> AbstractContextManager[None]:
        from xai_audit.networks.weights import shuffled

        return shuffled(self.network.module, self.first_logits, last_layer_only, mirrored, seed)

    @property
    def classes(self) -> list[str]:
        return self.loaded.class_names

    def image(self, name: str) -> Any:
        """As Pillow's, unless it was given as pixels."""
        from xai_audit.image.files import read_image

        held = self.images.held
        return held[name] if held else read_image(Path(self.images.folder, name))

    def pixels(self, image: Any) -> Array:
        return image if isinstance(image, np.ndarray) else self.network.pixels(image)

    def first_logits(self) -> Array:
        return self.predict(
            np.array([self.pixels(self.image(name)) for name in self.images.names[:4]])
        )

    @property
    def network(self) -> Network:
        return self.loaded.network

    @property
    def loaded(self) -> Loaded:
        with _LOADING:
            return self._loaded

    @cached_property
    def _loaded(self) -> Loaded:
        from xai_audit.image.network import Network
        from xai_audit.image.sources import load_classifier

        classifier = load_classifier(self.source, self.folder)
        first = self.image(self.images.names[0])
        network = Network(
            classifier, self.layer, (8, 8) if isinstance(first, np.ndarray) else first.size
        )
        names, labels = self.images.names, self.images.labels or []
        in_folders = bool(labels and names[0].startswith(f"{labels[0]}/"))
        number_of, class_names, notes = match_classes(
            self.images.all_labels,
            self.named_classes or classifier.classes,
            network.classes,
            in_folders,
        )
        class_of = {name: number_of[label] for name, label in zip(names, labels, strict=False)}
        return Loaded(network, class_of, class_names, classifier.notes + notes)
