"""Folding each batch normalisation into the convolution before it, which saves a pass over
memory."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn.utils.fusion import fuse_conv_bn_eval

from xai_audit.support.arrays import Array


def fold_batch_norms(module: torch.nn.Module, run: Callable[[], Array], spared: str | None) -> None:
    """In place, and undone if the logits that `run` gives change. `spared` keeps its own output."""
    last = dict[str, Any]()
    pairs = dict[str, str]()

    def note(name: str, layer: Any, inputs: Any, output: Any) -> None:
        if type(layer) is torch.nn.Conv2d:
            last.update(name=name, output=output)
        elif inputs[0] is last.get("output") and layer.track_running_stats:
            pairs[last["name"]] = name

    kinds = (torch.nn.Conv2d, torch.nn.BatchNorm2d)
    layers: dict[str, Any] = {
        n: m for n, m in module.named_modules() if type(m) in kinds and n != spared
    }
    if not any(type(layer) is torch.nn.BatchNorm2d for layer in layers.values()):
        return
    hooks = [layer.register_forward_hook(partial(note, name)) for name, layer in layers.items()]
    before = run()
    for hook in hooks:
        hook.remove()
    for convolution, norm in pairs.items():
        module.set_submodule(convolution, fuse_conv_bn_eval(layers[convolution], layers[norm]))
        module.set_submodule(norm, torch.nn.Identity())
    # A convolution's output may also go elsewhere, or one layer may serve twice.
    if not np.allclose(run(), before, atol=1e-4 * np.abs(before).max()):
        for name, layer in layers.items():
            module.set_submodule(name, layer)
