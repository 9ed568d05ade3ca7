"""Running torch so that its numbers do not depend on the machine's size."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from xai_audit.support.errors import InputError
from xai_audit.support.parallel import thread_map

_GPU = threading.Lock()


def choose_device() -> torch.device:
    """A GPU where there is one, in full 32-bit precision. On a CPU, a batch gets one thread."""
    torch.set_num_threads(1)
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def speed_of(device: torch.device) -> int:
    """How many times the budget it gets."""
    return 1 if device.type == "cpu" else 20


def device_of(module: torch.nn.Module) -> torch.device:
    return next(module.parameters(), next(module.buffers(), torch.zeros(0))).device


def move_if_it_runs(
    module: torch.nn.Module, device: torch.device, trial: torch.Tensor
) -> torch.device:
    """Gives where a user's module is afterwards. It may use tensors that `to` leaves behind, or
    NumPy, and then stays where it was."""
    home = device_of(module)
    if home.type == device.type:
        return home
    try:
        with torch.no_grad():
            module.to(device)(trial.to(device, copy=True))
    except Exception:
        module.to(home)
        return home
    return device


def taking_turns(device: torch.device) -> AbstractContextManager[Any]:
    """Threads that used a GPU at once would each need its memory, and none could tell whose batch
    is too large."""
    return nullcontext() if device.type == "cpu" else _GPU


def keeping_settings() -> ExitStack:
    """On leaving, undoes what `choose_device` has set for the whole process."""
    undo, backends = ExitStack(), torch.backends
    undo.callback(torch.set_num_threads, torch.get_num_threads())
    cudnn: Any = backends.cudnn
    for kernels in (backends.cuda.matmul, backends.mkldnn.matmul, cudnn.conv, cudnn.rnn):  # type: ignore[attr-defined]
        undo.callback(setattr, kernels, "fp32_precision", kernels.fp32_precision)
    # The older switches overwrite those, and cannot be read once the two disagree.
    with suppress(RuntimeError):
        undo.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
    with suppress(RuntimeError):
        undo.callback(setattr, cudnn, "allow_tf32", cudnn.allow_tf32)
    return undo


class Batches:
    """Works through batches side by side, and halves them for good when the device is full."""

    def __init__(self, device: torch.device, threads: int) -> None:
        self._device = device
        self._threads = threads if device.type == "cpu" else 1
        self._pieces = 1

    def map[T, R](
        self, work: Callable[[Sequence[T]], Sequence[R]], batches: Sequence[Sequence[T]]
    ) -> list[R]:
        """`work` gives one result per item."""

        def run(batch: Sequence[T]) -> list[R]:
            results: list[R] = []
            while len(results) < len(batch):
                size = -(-len(batch) // self._pieces)
                try:
                    results += work(batch[len(results) : len(results) + size])
                except torch.OutOfMemoryError as error:
                    if size == 1:
                        raise InputError("The GPU has too little memory for one input.") from error
                    self._pieces *= 2
            return results

        with taking_turns(self._device):
            return [result for some in thread_map(run, batches, self._threads) for result in some]


def quick_kernels(device: torch.device, linear: bool = True) -> AbstractContextManager[Any]:
    available = torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
    return _OneDnn(linear) if device.type == "cpu" and available else nullcontext()


class _OneDnn(TorchFunctionMode):
    """On one thread torch gives linear layers and 1 by 1 convolutions to its BLAS, which on some
    processors takes twice as long as oneDNN. The precision is the same."""

    def __init__(self, linear: bool) -> None:
        self._linear = linear

    def __torch_function__(
        self, function: Any, types: Any, given: Any = (), options: Any = None
    ) -> Any:
        ours = function in (torch.conv2d, torch.nn.functional.linear) and not options
        if ours and len(given) > 2 and given[0].dtype == given[1].dtype == torch.float32:
            x, weight, bias, *how = given
            if self._linear and not how and x.ndim > 1 and weight.ndim == 2:
                return _product(x, weight, bias)
            if x.ndim == 4 and len(how) == 4 and all(isinstance(n, tuple) for n in how[:3]):
                stride, padding, dilation, groups = how
                plain = (weight.shape[2:], stride, padding, groups) == ((1, 1), (1, 1), (0, 0), 1)
                if plain and (by_pixel := x.permute(0, 2, 3, 1)).is_contiguous():
                    return _product(by_pixel, weight.flatten(1), bias).permute(0, 3, 1, 2)
                return torch.mkldnn_convolution(x, weight, bias, padding, stride, dilation, groups)
        return function(*given, **(options or {}))


class _Product(torch.autograd.Function):
    """A linear layer by the kernel that torch's compiler uses. Only its input gets a gradient."""

    @staticmethod
    def forward(context: Any, x: torch.Tensor, weight: torch.Tensor, bias: Any) -> torch.Tensor:
        context.weight = weight
        return torch.ops.mkldnn._linear_pointwise(x.contiguous(), weight, bias, "none", [], "")

    @staticmethod
    def backward(context: Any, slopes: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        return _product(slopes, context.weight.T, None), None, None


def _product(x: torch.Tensor, weight: torch.Tensor, bias: Any) -> torch.Tensor:
    # In two dimensions its result is not a view, so that the next layer may work in place.
    apply: Any = _Product.apply
    found = apply(x.flatten(0, -2), weight.detach(), None if bias is None else bias.detach())
    return found.unflatten(0, x.shape[:-1])
