"""Progress on long work, as whole lines, because several jobs share one stream."""

import logging
import threading
import time

log = logging.getLogger(__name__)

QUIET_SECONDS = 10.0


class Progress:
    def __init__(self, total: int | None, unit: str) -> None:
        self._total = total
        self._unit = unit
        self._done = 0
        self._started = self._shown = time.monotonic()
        self._lock = threading.Lock()

    def advance(self, steps: int = 1) -> None:
        with self._lock:
            self._done += steps
            now = time.monotonic()
            if now - self._shown < QUIET_SECONDS or self._done == self._total:
                return
            self._shown = now
            if self._total is None:
                log.info(f"{self._done:,} {self._unit} so far")
                return
            left = (now - self._started) * (self._total / max(self._done, 1) - 1)
            log.info(f"{self._done:,} of {self._total:,} {self._unit}, about {duration(left)} left")


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
