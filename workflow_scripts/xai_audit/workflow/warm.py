"""Starting a job in a fork of a process that has already imported its libraries.

On a small study those imports take far longer than the work. A job's own command only hands over
its arguments, environment and streams, and waits. Without such a process, it runs the job itself.
"""

import atexit
import gc
import importlib
import io
import json
import os
import select
import signal
import socket
import sys
import threading
from contextlib import suppress
from functools import cache

SOCKETS = "XAI_AUDIT_WARM"
"""The variable that gives each study's socket."""
# Or else glibc returns each large array to the system, and the next one pays for fresh pages.
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": "33554432", "MALLOC_TRIM_THRESHOLD_": "268435456"}
_STREAMS = [0, 1, 2]

succeeded = threading.Event()


@cache
def start(script: str, libraries: tuple[str, ...]) -> str:
    """The socket of a new process, which ends with this one. Callers queue until it is ready."""
    import subprocess
    import tempfile

    # Only this user can enter the folder.
    folder = tempfile.TemporaryDirectory(prefix="xai-audit-")
    with socket.socket(socket.AF_UNIX) as listener, suppress(OSError):
        listener.bind(f"{folder.name}/jobs")
        listener.listen(socket.SOMAXCONN)
        process = subprocess.Popen(
            [sys.executable, script, "serve", str(listener.fileno()), *libraries],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            # A fork cannot use CUDA once that has been woken, so torch must look for it otherwise.
            env=os.environ | ALLOCATOR | {"PYTORCH_NVML_BASED_CUDA_CHECK": "1"},
        )
        atexit.register(process.kill)
    atexit.register(folder.cleanup)
    return f"{folder.name}/jobs"


def hand_over(study: str) -> int | None:
    """The job's status, which is negative for a signal, or None if no process takes the job."""
    with socket.socket(socket.AF_UNIX) as line:
        try:
            line.connect(json.loads(os.environ.get(SOCKETS, "{}")).get(study, os.devnull))
            socket.send_fds(line, [b"."], _STREAMS)
            line.sendall(json.dumps([sys.argv, dict(os.environ), os.getcwd()]).encode() + b"\n")  # noqa: PTH109
            taken = line.recv(1)
        except OSError:
            return None
        if not taken:
            return None
        # The job gets an interrupt too, and this process must outlast it.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        return int(line.recv(8) or 1)


def serve(listening: str, *libraries: str) -> None:
    """Returns only in a fork, which has then become the job."""
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    for name in libraries:
        # The job that needs it will say what is wrong.
        with suppress(Exception):
            importlib.import_module(name)
    if numba := sys.modules.get("numba"):
        # It loads most of itself for its first function.
        numba.njit(lambda: 0)()
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(fileno=int(listening)) as listener:
        while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
            line = listener.accept()[0]
            if not os.fork():
                break
            line.close()
        else:
            os._exit(0)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if job := os.fork():
        _report_on(job, line)
    _become_the_caller(line)
    signal.signal(signal.SIGINT, on_interrupt)


def leave_quickly() -> None:
    """Taking the libraries apart would take as long as many a job."""
    if succeeded.is_set():
        # The user's code may have left a file open.
        for thing in (*gc.get_objects(), sys.stdout, sys.stderr):
            if issubclass(type(thing), io.TextIOWrapper | io.BufferedWriter | io.BufferedRandom):
                with suppress(OSError, ValueError):
                    thing.flush()
        os._exit(0)


def _become_the_caller(line: socket.socket) -> None:
    with line, line.makefile("rb") as lines:
        for stream, given in zip(_STREAMS, socket.recv_fds(line, 1, 3)[1], strict=True):
            os.dup2(given, stream)
            os.close(given)
        sys.argv[:], environment, folder = json.loads(lines.readline())
        os.environ.clear()
        os.environ.update(environment)
        os.chdir(folder)
        line.sendall(b".")
    # Or else a user's code would draw the same numbers in every job.
    importlib.import_module("numpy.random").seed()


def _report_on(job: int, line: socket.socket) -> None:
    """Tell the caller how the job has ended, and end it if the caller goes first."""

    def follow_the_caller() -> None:
        poll = select.poll()
        poll.register(line, select.POLLHUP)
        poll.poll()
        os.kill(job, signal.SIGTERM)

    threading.Thread(target=follow_the_caller, daemon=True).start()
    status = os.waitstatus_to_exitcode(os.waitpid(job, 0)[1])
    with suppress(OSError):
        line.sendall(str(status).encode())
    os._exit(0)
