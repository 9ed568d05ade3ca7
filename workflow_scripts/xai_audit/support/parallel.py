"""Using a job's threads."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor


def thread_map[T, R](function: Callable[[T], R], items: Iterable[T], threads: int) -> list[R]:
    """Spread whole tasks over threads.

    Each task runs on one thread, which keeps the numbers the same for any count of cores, and
    is faster on small tasks than a library's own threads.
    """
    if threads == 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


def cores() -> int:
    """Those that this process may use."""
    return os.process_cpu_count() or 1
