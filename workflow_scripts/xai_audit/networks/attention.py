"""Reading a transformer's attention, whichever library has built it."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from xai_audit.support.arrays import Array


def attention_of(run: Callable[[], Any]) -> Array | None:
    """In one pass of one input: by layer, query and key, averaged over heads. None unless every
    layer attends over the same tokens."""
    with torch.no_grad(), _Watching() as watching:
        run()
    shapes = {layer.shape for layer in watching.layers}
    if len(shapes) != 1 or (shape := shapes.pop())[0] != 1 or shape[1] != shape[2]:
        return None
    return np.array([layer[0].cpu().double().numpy() for layer in watching.layers])


class _Watching(TorchFunctionMode):
    """It sees only its own thread's calls, and needs no change to the model."""

    def __init__(self) -> None:
        self.layers = list[torch.Tensor]()

    def __torch_function__(
        self, function: Any, types: Any, given: Any = (), options: Any = None
    ) -> Any:
        options = options or {}
        if function is functional.multi_head_attention_forward:
            call = inspect.signature(function).bind(*given, **options)
            call.arguments.update(need_weights=True, average_attn_weights=True)
            output, weights = function(*call.args, **call.kwargs)
            self.layers += [] if weights is None else [weights]
            return output, weights
        if function is functional.scaled_dot_product_attention and len(given) > 2:
            query, key, _, *rest = given
            # With the identity for its values, attention gives its own weights.
            identity = torch.eye(key.shape[-2]).to(key).expand(*key.shape[:-1], -1)
            self._note(function(query, key, identity, *rest, **options))
        output = function(*given, **options)
        if function in (functional.softmax, torch.softmax, torch.Tensor.softmax):
            self._note(output)
        return output

    def _note(self, weights: torch.Tensor) -> None:
        if weights.ndim == 4:
            self.layers.append(weights.mean(dim=1))
