"""An image's pixels as its features, and a method's map as their importances."""

import io
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from xai_audit.common.scores import class_toward
from xai_audit.core.attribution import Attribution, Effort, Seen
from xai_audit.core.evaluator import Evaluator
from xai_audit.core.masker import Masker, Removal
from xai_audit.core.split import Rows
from xai_audit.image.model import ImageModel
from xai_audit.image.road import NOISE, impute
from xai_audit.image.views import View, enlarged, scaled, smooth_noise
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError
from xai_audit.support.orders import places_of
from xai_audit.support.seeds import stream

# Maps that are this close, from 0 to 1, are one map.
SAME_MAP = 1e-5


class PixelMasker(Masker):
    """Each image is a data set. A removed pixel is filled in from its neighbours, by ROAD."""

    has_one_row = True
    model: ImageModel

    def map_by(self, label: str, draw: Callable[[View], Array]) -> Array:
        """From 0 to 1, at the layer's resolution. One pass of the network serves all methods."""
        _, activations, gradients = self._pass[0]
        view = View(activations, gradients, stream(self.seed, "map", label, self.split.name))
        with np.errstate(all="ignore"):
            drawn = np.asarray(draw(view))
        if drawn.shape != view.shape:
            raise InputError(
                f"{label} gave a map of shape {drawn.shape}, not the layer's {view.shape}."
            )
        return scaled(drawn)

    def completed(self, attributions: list[Attribution]) -> list[Attribution]:
        """With Huang's prediction change: how far the logit moves, in percent, when the image is
        multiplied by the map."""
        (logits, _, _), seconds = self._pass
        network, started = self.model.network, time.perf_counter()
        predicted = int(logits.argmax())
        explained = predicted if self._class is None else self._class

        def masked_logits(maps: Array) -> Array:
            masked = [self._pixels * enlarged(one, network.size) for one in maps]
            return network.logits(masked)[:, explained]

        maps = np.array([self._first_equal(f.explanation.importance) for f in attributions])
        found = self.memo.scores(self.split.name, maps, masked_logits)
        changes = 100 * np.abs(found - logits[explained]) / (abs(logits[explained]) or np.nan)
        # What any one method would take alone: the shared pass, and one for its map.
        effort = Effort(2, 2, seconds + (time.perf_counter() - started) / len(self._maps))
        names, notes = self.model.loaded.class_names, self.model.loaded.notes
        layer = "{}, {} by {} cells.".format(network.layer, *maps.shape[1:])
        seen = Seen(
            (explained, names[explained]),
            (predicted, names[predicted]),
            self.model.loaded.class_of.get(self.split.name),
            " ".join([layer, *notes]),
            _jpeg(self._pixels),
        )
        return [
            replace(f, rows_explained=1, effort=effort, image=seen, change=change)
            for f, change in zip(attributions, changes.tolist(), strict=True)
        ]

    @property
    def width(self) -> int:
        return self._pixels[0].size

    def look(self, rows: Rows, outputs: Array | None = None) -> tuple[Array, Array]:
        outputs = self.model.predict(self._pixels[None])
        return outputs, np.array([outputs.argmax() if self._class is None else self._class])

    def removal(self, rows: Rows, draws: int, purpose: str) -> Removal:
        pixels, noise = self._pixels, self._draws[1]

        def outputs_without(at: Array, masks: Array) -> Array:
            filled = [impute(pixels, m) + noise * m for m in masks.reshape(-1, *pixels.shape[1:])]
            return Evaluator(self.model).predict(np.reshape(filled, (len(masks), 1, 1, -1)))

        return outputs_without

    def places(self, values: Array) -> Array:
        ties = self._draws[0]
        maps = np.array([enlarged(self._first_equal(one), ties.shape).ravel() for one in values])
        return places_of(maps + 1e-7 * ties.astype(float).ravel(), np.zeros(1))

    def random_values(self, count: int, like: Array) -> Array:
        rng = stream(self.seed, "random maps", self.split.name)
        return np.array([smooth_noise(like.shape, rng) for _ in range(count)])

    def steps(self, most: int | None) -> tuple[Array, Array]:
        """Evenly spaced in log-odds, which makes them dense near both ends."""
        assert most is not None
        odds = (2 * most + 1) ** (np.arange(1 - most, most, 2) / max(1, most - 1))
        areas = odds / (1 + odds)
        return areas, np.round(areas * self.width).astype(int)

    def _first_equal(self, one: Array) -> Array:
        """So that maps which differ only by rounding are scored once."""
        for other in self._maps:
            if np.abs(one - other).max() <= SAME_MAP:
                return other
        self._maps.append(one)
        return one

    @cached_property
    def _maps(self) -> list[Array]:
        return []

    @cached_property
    def _class(self) -> int | None:
        """The explained one, unless that is whichever the network predicts."""
        loaded = self.model.loaded
        label = loaded.class_of.get(self.split.name)
        if self.toward in (None, "predicted"):
            return None if self.toward else label
        labels = np.array([label], dtype=float)
        return int(class_toward(self.toward, loaded.class_names, labels, labels)[0])

    @cached_property
    def _pixels(self) -> Array:
        return self.model.pixels(self.split.name)

    @cached_property
    def _pass(self) -> tuple[tuple[Array, Array, Array], float]:
        """The logits, activations and gradients, and the seconds that they took."""
        network, started = self.model.network, time.perf_counter()
        return network.look(self._pixels, self._class), time.perf_counter() - started

    @cached_property
    def _draws(self) -> tuple[Array, Array]:
        """The order of ties, and ROAD's noise."""
        rng = stream(self.seed, "removal", self.split.name)
        # A map's flat parts go in a smooth order. Scattered pixels would simply be filled in.
        ties = smooth_noise(self._pixels.shape[1:], rng)
        return ties, rng.normal(0, NOISE, self._pixels.shape).astype(np.float32)


def _jpeg(pixels: Array) -> bytes:
    from PIL import Image

    rgb = np.moveaxis(np.broadcast_to(pixels[:3], (3, *pixels.shape[1:])), 0, 2)
    picture = Image.fromarray((255 * rgb.clip(0, 1)).round().astype(np.uint8))
    picture.save(file := io.BytesIO(), "JPEG", quality=92)
    return file.getvalue()
