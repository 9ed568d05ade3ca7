"""Running torch so that its numbers do not depend on the machine's size."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import torch

from xai_audit.core.errors import InputError
from xai_audit.core.parallel import thread_map

T = TypeVar("T")
R = TypeVar("R")


def choose_device() -> torch.device:
    """A GPU where there is one, in full 32-bit precision. On a CPU, a batch gets one thread."""
    torch.set_num_threads(1)
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Batches:
    """Works through batches side by side, and halves them for good when the device is full."""

    def __init__(self, device: torch.device, threads: int) -> None:
        self._threads = threads if device.type == "cpu" else 1
        self._pieces = 1

    def map(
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

        return [result for some in thread_map(run, batches, self._threads) for result in some]
