"""Using a job's threads."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from xai_audit.support.progress import Progress


def thread_map[T, R](
    function: Callable[[T], R], items: Iterable[T], threads: int, unit: str = ""
) -> list[R]:
    """Spread whole tasks over threads. With the `unit` that names them, progress is shown.

    Each task runs on one thread, which keeps the numbers the same for any count of cores, and
    is faster on small tasks than a library's own threads.
    """
    items = list(items)
    progress = Progress(len(items), unit)

    def task(item: T) -> R:
        result = function(item)
        if unit:
            progress.advance()
        return result

    if threads == 1 or len(items) < 2:
        return list(map(task, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(task, items))


def cores() -> int:
    """Those that this process may use."""
    return os.process_cpu_count() or 1
