"""An image's pixels as its features, and a method's map as their importances."""

import io
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from xai_audit.common.marks import inside_of
from xai_audit.common.scores import class_toward, log_odds
from xai_audit.core.attribution import Attribution, Explanation, Seen
from xai_audit.core.evaluator import Evaluator
from xai_audit.core.masker import Masker, Removal
from xai_audit.core.split import Rows
from xai_audit.image.model import ImageModel
from xai_audit.image.views import View, resized, scaled, smooth_noise
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError
from xai_audit.support.orders import places_of
from xai_audit.support.seeds import stream

if TYPE_CHECKING:
    from xai_audit.networks.gradients import Surface

# Maps that are this close, from 0 to 1, are one map.
SAME_MAP = 1e-5


# The judge sees every map on a grid of about this many cells a side. Removing scattered pixels
# takes away less than removing a patch, so a map would else win or lose by its grain.
GRID, SMALLEST_CELL = 14, 4


class PixelMasker(Masker):
    """Each image is a data set. A removed pixel is filled in from its neighbours, by ROAD."""

    has_one_row = True
    model: ImageModel

    def view(self, label: str) -> View:
        rng = stream(self.seed, "map", label, self.split.name)
        (pixels := self._pixels.view()).flags.writeable = False
        return View(self.split.name, pixels, rng, self)

    def explanation_of(self, found: Explanation, of_layer: bool = False) -> Explanation:
        """From importances that are a map of any size. A map `of_layer` keeps its own."""
        drawn = scaled(found.importance) if of_layer else found.importance
        whole = resized(drawn / (np.abs(drawn).max() or 1), self.size)
        side = max(1, min(SMALLEST_CELL, (across := np.sqrt(self.width)) / 7), across / GRID)
        cells = resized(whole, tuple(max(1, round(n / side)) for n in self.size))
        kept = drawn if of_layer else whole.astype(np.float16)
        return replace(found, importance=cells, map=kept, per_row=None, base=None)

    def in_view(self, values: Array) -> Array:
        """A map of the very size of the image's file goes through the model's resize and crop. Any
        other is taken to cover what the model sees."""
        if values.shape == self.size or values.shape != self._own_size[::-1]:
            return values
        from xai_audit.image.given import seen_through

        return seen_through(self.model.pixels, values)

    def completed(self, attributions: list[Attribution]) -> list[Attribution]:
        """With Huang's prediction change: how far the logit moves, in percent, when the image is
        multiplied by the map."""
        logits, network, explained = self._pass[0], self.model.network, self.explained

        def masked_logits(maps: Array) -> Array:
            return network.logits([self._pixels * one for one in maps])[:, explained]

        drawn = [a.explanation.map for a in attributions if a.explanation.map is not None]
        wholes = [resized(self._first_equal(one), self.size) for one in drawn]
        found = self.memo.scores(
            self.split.name, np.array(list(map(scaled, wholes))), masked_logits
        )
        changes = 100 * np.abs(found - logits[explained]) / (abs(logits[explained]) or np.nan)
        loaded, predicted = self.model.loaded, int(logits.argmax())
        layer = "{}, {} by {} cells.".format(network.layer, *network.cells)
        seen = Seen(
            (explained, loaded.class_names[explained]),
            (predicted, loaded.class_names[predicted]),
            loaded.class_of.get(self.split.name),
            {"Layer": " ".join([layer if network.layer else "None is a grid.", *loaded.notes])},
            _jpeg(self._pixels) if self.model.pictured else None,
        )
        return [
            replace(one, seen=seen, change=change, inside=inside_of(whole, self._marked))
            for one, whole, change in zip(attributions, wholes, changes.tolist(), strict=True)
        ]

    @property
    def size(self) -> tuple[int, ...]:
        return self.model.network.size

    @property
    def explained(self) -> int:
        return int(self._pass[0].argmax()) if self._class is None else self._class

    @property
    def at_layer(self) -> tuple[Array, ...]:
        """The activations and their gradients. One pass of the network serves all methods."""
        if not self.model.network.layer:
            raise InputError("The model has no layer whose output is a grid that gets a gradient.")
        return self._pass[1:]

    @cached_property
    def output(self) -> float:
        return float(log_odds(self._pass[0])[self.explained])

    def faded(self, evaluator: Evaluator, kept: Array) -> Array:
        """The explained output as each mask, from 0 to 1, fades the image into the mean colour."""
        blank = self.model.network.mean_colour
        images = blank + kept[:, None] * (self._pixels - blank)
        return log_odds(evaluator.predict(images.reshape(len(kept), -1)))[:, self.explained]

    def surface(self, rows: Rows) -> Surface:
        return self._surface

    @cached_property
    def attention(self) -> Array:
        if (found := self.model.network.attention(self._pixels)) is None:
            raise InputError("The model is not a transformer whose attention can be read.")
        return found

    def attended(self, weights: Array) -> Array:
        """By patch: from the class token, or from all patches if the model has none."""
        patches = self.model.network.patches
        first, mean = patches(weights[0]), patches(weights.mean(axis=0))
        assert first is not None and mean is not None
        return first if first.size < len(weights) else mean

    @property
    def search_draws(self) -> int:
        return 0

    @property
    def width(self) -> int:
        return self._pixels[0].size

    def look(self, rows: Rows, outputs: Array | None = None) -> tuple[Array, Array]:
        outputs = self._logits
        return outputs, np.array([outputs.argmax() if self._class is None else self._class])

    def removal(self, rows: Rows, draws: int, purpose: str) -> Removal:
        from xai_audit.image.road import NOISE, impute

        pixels, noise = self._pixels, np.float32(NOISE) * self._draws[1]

        def outputs_without(at: Array, masks: Array) -> Array:
            filled = [impute(pixels, m) + noise * m for m in masks.reshape(-1, *pixels.shape[1:])]
            return Evaluator(self.model).predict(np.reshape(filled, (len(masks), 1, 1, -1)))

        return outputs_without

    def places(self, values: Array) -> Array:
        ties = self._draws[0]
        maps = np.array([resized(self._first_equal(one), self.size).ravel() for one in values])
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
            if one.shape == other.shape and np.abs(one - other).max() <= SAME_MAP:
                return other
        self._maps.append(one)
        return one

    @cached_property
    def _maps(self) -> list[Array]:
        return []

    @cached_property
    def _class(self) -> int | None:
        """The explained one, unless that is whichever the network predicts."""
        if self.before:
            return self.before.explained[0]
        loaded = self.model.loaded
        label = loaded.class_of.get(self.split.name)
        if self.toward in (None, "predicted"):
            return None if self.toward else label
        labels = np.array([label], dtype=float)
        return int(class_toward(self.toward, loaded.class_names, labels, labels)[0])

    @cached_property
    def _image(self) -> Any:
        return self.model.image(self.split.name)

    @property
    def _own_size(self) -> tuple[int, int]:
        """Its width and height, before the model's transform."""
        image = self._image
        return (image.shape[2], image.shape[1]) if isinstance(image, np.ndarray) else image.size

    @cached_property
    def _pixels(self) -> Array:
        return self.model.pixels(self._image)

    @cached_property
    def _logits(self) -> Array:
        return self.model.predict(self._pixels[None])

    @cached_property
    def _marked(self) -> Array | None:
        if (marks := self.model.images.marks.get(self.split.name)) is None:
            return None
        from xai_audit.image.given import mask_of, seen_through

        mask = mask_of(marks, self.split.name, self._own_size)
        return seen_through(self.model.pixels, mask) > 0.5

    @cached_property
    def _pass(self) -> tuple[Array, ...]:
        """The logits, and any layer's activations and gradients."""
        network = self.model.network
        return network.look(self._pixels, self._class) if network.layer else (self._logits[0],)

    @cached_property
    def _surface(self) -> Surface:
        """A baseline is one plain colour: the mean one, or else black or white."""
        from xai_audit.networks.gradients import Surface

        network = self.model.network
        blank, inputs = network.mean_colour, network.inputs(self._pixels[None])
        plain = network.inputs(np.array([blank, 0 * blank, 0 * blank + 1]))
        return Surface(
            network.outputs,
            inputs,
            np.array([self.explained]),
            plain[:1],
            plain,
            inputs.std(),
            lambda values: values.sum(axis=1),
            max(1, network.batch_size // (1 if inputs.is_cpu else 4)),
        )

    @cached_property
    def _draws(self) -> tuple[Array, Array]:
        """The order of ties, and noise for ROAD."""
        rng = stream(self.seed, "removal", self.split.name)
        # A map's flat parts go in a smooth order. Scattered pixels would simply be filled in.
        ties = smooth_noise(self._pixels.shape[1:], rng)
        return ties, rng.normal(0, 1, self._pixels.shape).astype(np.float32)


def _jpeg(pixels: Array) -> bytes:
    from PIL import Image

    rgb = np.moveaxis(
        np.broadcast_to(pixels[: 3 if len(pixels) > 2 else 1], (3, *pixels.shape[1:])), 0, 2
    )
    picture = Image.fromarray((255 * rgb.clip(0, 1)).round().astype(np.uint8))
    picture.save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()
