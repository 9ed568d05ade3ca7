"""An image's pixels as its features, and a method's map as their importances."""

import io
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from xai_audit.core.attribution import Attribution, Effort, Seen
from xai_audit.core.evaluator import Evaluator
from xai_audit.core.masker import Masker, Removal
from xai_audit.image.model import ImageModel
from xai_audit.image.road import NOISE, impute
from xai_audit.image.views import View, enlarged, scaled, smooth_noise
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError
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
        explained = predicted if self._label is None else self._label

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
            self._label is not None,
            " ".join([layer, *notes]),
            _jpeg(self._pixels),
        )
        return [
            replace(f, rows_explained=1, effort=effort, image=seen, change=change)
            for f, change in zip(attributions, changes.tolist(), strict=True)
        ]

    def order(self, importance: Array) -> Array:
        ties = self._draws[0]
        values = enlarged(self._first_equal(importance), ties.shape) + 1e-7 * ties.astype(float)
        return np.argsort(-values, axis=None, kind="stable")

    def random_orders(self, count: int, like: Array) -> list[Array]:
        return [self.order(smooth_noise(like.shape, self._draws[2])) for _ in range(count)]

    def removal(self, budget: int, most_rows: int | None, steps: int | None) -> Removal:
        assert steps is not None
        pixels, noise = self._pixels, self._draws[1]
        # ROAD cannot remove all pixels, so the ends are left out.
        areas = np.arange(1, steps + 1) / (steps + 1)

        def outputs_without(masks: Array) -> Array:
            filled = [impute(pixels, m) + noise * m for m in masks.reshape(-1, *pixels.shape[1:])]
            return Evaluator(self.model).predict(np.reshape(filled, (len(masks), 1, 1, -1)))

        label = np.array([self._label], dtype=float)
        rows = replace(self.split.judge, x=pixels.reshape(1, -1), y=label)
        sizes = np.ceil(areas * pixels[0].size - 0.5).astype(int)
        return Removal(areas, sizes, rows, outputs_without, masks_at_a_time=2 * steps)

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
    def _label(self) -> int | None:
        return self.model.loaded.class_of.get(self.split.name)

    @cached_property
    def _pixels(self) -> Array:
        return self.model.pixels(self.split.name)

    @cached_property
    def _pass(self) -> tuple[tuple[Array, Array, Array], float]:
        """The logits, activations and gradients, and the seconds that they took."""
        network, started = self.model.network, time.perf_counter()
        return network.look(self._pixels, self._label), time.perf_counter() - started

    @cached_property
    def _draws(self) -> tuple[Array, Array, np.random.Generator]:
        """The order of ties, ROAD's noise, and the stream of random maps."""
        rng = stream(self.seed, "removal", self.split.name)
        # A map's flat parts go in a smooth order. Scattered pixels would simply be filled in.
        ties = smooth_noise(self._pixels.shape[1:], rng)
        return ties, rng.normal(0, NOISE, self._pixels.shape).astype(np.float32), rng


def _jpeg(pixels: Array) -> bytes:
    from PIL import Image

    rgb = np.moveaxis(np.broadcast_to(pixels[:3], (3, *pixels.shape[1:])), 0, 2)
    picture = Image.fromarray((255 * rgb.clip(0, 1)).round().astype(np.uint8))
    picture.save(file := io.BytesIO(), "JPEG", quality=92)
    return file.getvalue()
