"""Starting the worker in the user's Python, asking it, and ending it."""

import itertools
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from xai_audit.support.errors import InputError
from xai_audit.table.remote import worker

LAST_LINES = 15
# A call that does compute gets this many times as long as one that does not.
BUSY_PATIENCE = 60
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}


@dataclass(frozen=True)
class Python:
    """The settings `python` and `patience`."""

    command: str
    patience: float

    def check(self) -> None:
        if not shutil.which(self.command):
            raise InputError(
                f"`python` names {self.command}, which is not a program. Give the interpreter "
                "itself, such as .venv/bin/python."
            )


class Interpreter:
    running: ClassVar[dict[Python, Interpreter]] = {}
    users: ClassVar[int] = 0
    _starting = threading.Lock()

    @classmethod
    def of(cls, python: Python) -> Interpreter:
        with cls._starting:
            if python not in cls.running:
                cls.running[python] = cls(python)
            return cls.running[python]

    def __init__(self, python: Python) -> None:
        python.check()
        self.python, self.fault = python, ""
        self.dropped = deque[int]()
        """The numbers of objects that are no longer needed."""
        self.modules = dict[str, Any]()
        self._numbers, self._sending = itertools.count(0, 2), threading.Lock()
        self._waiting, self._said = dict[int, Future[bytes]](), deque[bytes](maxlen=200)
        self._closed = Future[bytes]()
        pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        pipes["pipesize"] = 2**20
        command = [python.command, "-u", worker.__file__]
        environment = os.environ | _ONE_THREAD
        self._process = subprocess.Popen(command, env=environment, start_new_session=True, **pipes)
        # However this process ends, the pipe to the guard closes, and it ends the worker's group.
        guard = ["sh", "-c", f"read _; kill -9 -{self._process.pid} 2> /dev/null"]
        self._guard = subprocess.Popen(guard, stdin=subprocess.PIPE, start_new_session=True)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        threading.Thread(target=self._receive, daemon=True).start()

    def ask(
        self, request: tuple[Any, ...], refer: Callable[[Any], Any], find: Callable[..., Any]
    ) -> Any:
        """The result of a call, and its error, one of which is None."""
        answer = Future[bytes]()
        with self._sending:
            dropped = [self.dropped.pop() for _ in range(len(self.dropped))]
        content = worker.encode((*request, dropped), refer)
        # Our main thread is answered by its own, which some libraries insist on.
        number = next(self._numbers) + (threading.current_thread() is not threading.main_thread())
        self._waiting[number] = answer
        with self._sending, suppress(OSError, ValueError):
            assert self._process.stdin is not None
            worker.send(self._process.stdin, number, content)
        result, error, read = worker.decode(self._await(answer), find)
        for event in read:
            sys.audit(*event)
        return result, error

    def end(self) -> None:
        self._guard.communicate()
        self._process.wait()
        with suppress(OSError):
            assert self._process.stdin is not None
            self._process.stdin.close()

    def _await(self, answer: Future[bytes]) -> bytes:
        patience, spent = self.python.patience, -1.0
        started = moved = time.monotonic()
        while not wait([answer, self._closed], min(1, patience / 4), "FIRST_COMPLETED").done:
            if self._process.poll() is not None:
                break
            if abs((now := self._seconds_spent()) - spent) > patience / 100:
                spent, moved = now, time.monotonic()
            if time.monotonic() > min(moved + patience, started + BUSY_PATIENCE * patience):
                waited = time.monotonic() - started
                self._fail(f"has not answered for {waited:.0f} seconds (see `patience`)")
                break
        if not answer.done():
            raise InputError(self._fail())
        return answer.result()

    def _seconds_spent(self) -> float:
        import psutil

        with suppress(psutil.Error):
            family = [first := psutil.Process(self._process.pid), *first.children(recursive=True)]
            return sum(sum(member.cpu_times()[:4]) for member in family)
        return 0

    def _fail(self, hang: str = "") -> str:
        with self._starting:
            if not self.fault:
                if hang:
                    # It then tells where it is.
                    self._process.send_signal(signal.SIGUSR1)
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(0.5)
                self.end()
                self._listener.join(1)
                code = self._process.returncode
                how = f"by {signal.Signals(-code).name}" if code < 0 else f"with the status {code}"
                self.fault = f"The model's Python {hang or f'ended {how}'}. {self._last_words()}"
        return self.fault

    def _last_words(self) -> str:
        lines = b"".join(list(self._said)).decode(errors="replace").splitlines()
        ours = (
            Path(worker.__file__).name,
            "threading.py",
            "concurrent/futures/",
            "hread 0x",
            "Binary file",
        )
        said = [line[:300] for line in lines if line.strip() and not any(map(line.count, ours))]
        return "\n  ".join(["Its last words:", *said[-LAST_LINES:]]) if said else "It said nothing."

    def _listen(self) -> None:
        assert self._process.stderr is not None
        with self._process.stderr as words:
            self._said.extend(words)

    def _receive(self) -> None:
        assert self._process.stdout is not None
        try:
            with self._process.stdout as answers:
                for number, content in worker.messages(answers):
                    self._waiting.pop(number).set_result(content)
        finally:
            self._closed.set_result(b"")


@contextmanager
def interpreters() -> Iterator[None]:
    """Ends those that were started within. If one has died, that is the error, whatever was made
    of it meanwhile."""
    Interpreter.users += 1
    try:
        yield
    finally:
        Interpreter.users -= 1
        faults = [one.fault for one in Interpreter.running.values() if one.fault]
        while Interpreter.running and not Interpreter.users:
            Interpreter.running.popitem()[1].end()
        if faults:
            raise InputError(faults[0]) from None
