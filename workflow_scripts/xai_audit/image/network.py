"""The adapter for an image classifier. It takes pixels from 0 to 1, and normalises them itself."""

import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from PIL import Image

from xai_audit.image.layers import as_grid, candidates
from xai_audit.image.sources import Classifier
from xai_audit.networks.attention import attention_of
from xai_audit.networks.devices import (
    Batches,
    choose_device,
    move_if_it_runs,
    quick_kernels,
    taking_turns,
)
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError, suggestion

# On a CPU, a batch that fits the cache is quicker than a larger one.
BATCH_PIXELS = {"cpu": 4 * 224**2, "cuda": 128 * 224**2}


class Network:
    def __init__(
        self, classifier: Classifier, layer: str | None = None, usual: tuple[int, int] = (256, 256)
    ) -> None:
        """`usual` is the size of an image, since a transform need not take every size."""
        self._transform = classifier.transform
        # Every usual normalisation is linear per channel, so black and white tell all of it.
        self._black, white = (self._input(Image.new("RGB", usual, c)) for c in ("black", "white"))
        self._span = white - self._black
        self.size = tuple(white.shape[1:])
        if white.ndim != 3 or not self._span.all() or not np.isfinite(self._span).all():
            raise InputError(
                "The model's transform must give channels, rows and columns, "
                "and scale all images alike."
            )
        self.module, self.device = classifier.module.eval(), choose_device()
        if not classifier.from_library:
            best = self.device
            self.device = move_if_it_runs(self.module, best, torch.from_numpy(white)[None])
            if self.device.type != best.type:
                classifier.notes.append("The module fails on the GPU, so it ran on the CPU.")
        self._lay_out(torch.channels_last)
        try:
            if not classifier.from_library:
                with torch.no_grad():
                    self.module(self.inputs(np.zeros((1, *white.shape))))
        except RuntimeError:
            # That layout is quicker, but a user's own module may count on the usual one.
            self._lay_out(torch.contiguous_format)
        self._batches = Batches(self.device, threads=1)
        self.batch_size = max(1, BATCH_PIXELS[self.device.type] // white[0].size)
        self.classes, self._cells = 0, tuple[int, ...]()
        self.mean_colour = -self._black / self._span
        """What normalisation turns into zeros."""
        self.layer = layer or ""
        probe = np.random.default_rng(0).random(self._black.shape, dtype=np.float32)
        self._gives_probabilities = not classifier.from_library and self._ends_in_probabilities(
            probe
        )
        self._choose_layer(layer, probe)
        self.cells = self._cells or (min(7, self.size[0]), min(7, self.size[1]))

    def pixels(self, image: Image.Image) -> Array:
        """The image as the model sees it, before normalisation."""
        given = self._input(image)
        if given.shape != self._black.shape:
            raise InputError("The model's transform must bring all images to one size.")
        return (given - self._black) / self._span

    def logits(self, images: Sequence[Array]) -> Array:
        @torch.no_grad()
        def score(batch: Sequence[Array]) -> list[Array]:
            return list(self._forward(np.stack(batch)).cpu().numpy())

        starts = range(0, len(images), self.batch_size)
        found = self._batches.map(score, [images[s : s + self.batch_size] for s in starts])
        return _finite(np.array(found, dtype=float))

    def look(self, pixels: Array, explained: int | None = None) -> tuple[Array, Array, Array]:
        """The logits, the layer's activations, and their gradients for the explained class or else
        the predicted one. The backward pass crosses only what follows the layer."""
        caller = threading.get_ident()
        leaves = []

        def start_recording(_layer: Any, _inputs: Any, output: torch.Tensor) -> torch.Tensor | None:
            if threading.get_ident() != caller:
                return None
            torch.set_grad_enabled(True)
            leaves.append(output.detach().requires_grad_())
            return leaves[0].clone()  # What follows may work in place.

        with (
            taking_turns(self.device),
            torch.no_grad(),
            self.module.get_submodule(self.layer).register_forward_hook(start_recording),
        ):
            # Some maps of a transformer divide by sums near 0, and would show any other rounding.
            (logits,) = self._forward(pixels[None], linear=False)
            score = logits[logits.argmax() if explained is None else explained]
            gradients = torch.zeros_like(leaves[0])
            if score.requires_grad:
                (gradients,) = torch.autograd.grad(score, leaves, materialize_grads=True)
        grids = (as_grid(tensor.detach(), self.size) for tensor in (leaves[0], gradients))
        activations, slopes = (grid[0].cpu().numpy() for grid in grids if grid is not None)
        return _finite(logits.detach().cpu().numpy().astype(float)), activations, slopes

    def inputs(self, pixels: Array) -> torch.Tensor:
        batch = torch.from_numpy((self._black + pixels * self._span).astype(np.float32, copy=False))
        return batch.to(self.device, memory_format=self._layout)

    def attention(self, pixels: Array) -> Array | None:
        with taking_turns(self.device):
            found = attention_of(lambda: self.module(self.inputs(pixels[None])))
        return None if found is None or self.patches(found[0, 0]) is None else found

    def patches(self, by_token: Array) -> Array | None:
        grid = as_grid(torch.from_numpy(by_token)[None, :, None], self.size)
        return None if grid is None else grid[0, 0].numpy()

    def has_gradients(self) -> bool:
        with suppress(RuntimeError):
            batch = self.inputs(np.full_like(self._black, 0.5)[None]).requires_grad_()
            return bool(torch.autograd.grad(self.outputs(batch)[0, 0], batch)[0].isfinite().all())
        return False

    def operations(self) -> int:
        """Of floating point, in one pass."""
        from torch.utils.flop_counter import FlopCounterMode

        with torch.no_grad(), FlopCounterMode(display=False) as counter:
            self.module(self.inputs(np.zeros_like(self._black)[None]))
        return counter.get_total_flops()

    def _lay_out(self, layout: torch.memory_format) -> None:
        """Only the filters, since `to` refuses this layout for weights of five dimensions."""
        self._layout = layout
        for weights in self.module.to(self.device).parameters():
            if weights.ndim == 4:
                weights.data = weights.data.contiguous(memory_format=layout)

    def _input(self, image: Image.Image) -> Array:
        given = self._transform(image)
        return np.asarray(given.cpu() if isinstance(given, torch.Tensor) else given, np.float32)

    def _forward(self, pixels: Array, linear: bool = True) -> torch.Tensor:
        return self.outputs(self.inputs(pixels), linear)

    def outputs(self, batch: torch.Tensor, linear: bool = True) -> torch.Tensor:
        """One logit per class. A single one is the log-odds of class 1, so each class gets half."""
        with quick_kernels(self.device, linear):
            # A module may work in place.
            output = self.module(batch.clone(memory_format=self._layout))
        logits = getattr(output, "logits", output)
        is_tensor = isinstance(logits, torch.Tensor)
        if not is_tensor or logits.numel() != len(batch) * max(logits.shape[1:], default=1):
            raise InputError("The model must return a tensor with one row of logits per image.")
        logits = logits.reshape(len(batch), -1)
        if self._gives_probabilities and logits.shape[1] > 1:
            logs = logits.clamp(min=torch.finfo(logits.dtype).tiny).log()
            return logs - logs.mean(dim=1, keepdim=True)
        if self._gives_probabilities:
            logits = logits.logit(eps=1e-7)
        return logits if logits.shape[1] > 1 else torch.cat([-logits, logits], dim=1) / 2

    def _ends_in_probabilities(self, probe: Array) -> bool:
        """A sigmoid's output could be a logit, so the last operation is looked up."""
        batch = torch.from_numpy(self._black + probe * self._span)[None].to(self.device)
        try:
            with torch.enable_grad():
                output = self.module(batch.requires_grad_().clone())
        except RuntimeError:
            return False  # The choice of a layer says what is wrong.
        step = getattr(getattr(output, "logits", output), "grad_fn", None)
        while step is not None and re.match("(Unsafe)?View|Reshape|(Uns|S)queeze", step.name()):
            step = step.next_functions[0][0]
        if step is None or not step.name().startswith(("Softmax", "Sigmoid")):
            return False
        # Several sigmoids are each a class's own, and do not compete.
        return step.name().startswith("Softmax") or getattr(output, "logits", output).numel() == 1

    def _choose_layer(self, wanted: str | None, probe: Array) -> None:
        def run() -> None:
            try:
                self.classes = self.logits([probe]).shape[1]
            except RuntimeError as error:
                raise InputError(
                    f"The model fails on an input of shape {probe.shape}: {error}"
                ) from error

        def works(name: str) -> bool:
            self.layer = name
            slopes = (self.look(probe, explained)[2] for explained in (None, 0, 1))
            self._cells = next((some.shape[1:] for some in slopes if some.any()), ())
            return bool(self._cells)

        possible, likely = candidates(self.module, run, self.size)
        if wanted in possible and works(wanted):
            return
        default = next(filter(works, likely), None)
        if wanted is None:
            self.layer = default or ""
            return
        names = [name for name, _ in self.module.named_modules()]
        if wanted not in names:
            fault = f"The model has no layer {wanted!r}. {suggestion(wanted, names)}"
        elif wanted in possible:
            fault = f"The layer {wanted!r} gets no gradient, so its maps would be empty."
        else:
            fault = f"The layer {wanted!r} does not give one grid per image."
        raise InputError(fault + (f" `layer: {default}` works." if default else ""))


def _finite(logits: Array) -> Array:
    if not np.isfinite(logits).all():
        raise InputError("The model returned NaN or an infinite value.")
    return logits
