"""The progress bar."""

import threading

from tqdm.auto import tqdm


class Bar(tqdm):  # type: ignore[misc]
    """With a lock of its own, since tqdm's leaves a helper process behind."""


Bar.set_lock(threading.RLock())
