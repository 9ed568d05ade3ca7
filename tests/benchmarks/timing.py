"""Measuring two sides by turns, so that a slow spell of the machine hits both."""

import math
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from unittest import mock

CORES = os.cpu_count()
HEADER = "| Work | Peer | Peer's | Ours | Ratio | Check |\n|---|---|---|---|---|---|"
# A child starts with its parent's peak, so a small process stands between.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass
class Comparison:
    work: str
    peer: str
    theirs: float
    ours: float
    check: str = ""
    unit: str = "s"

    def __str__(self):
        theirs, ours = (f"{float(f'{v:.3g}'):,g} {self.unit}" for v in (self.theirs, self.ours))
        ratio = f"{self.theirs / self.ours:.1f}x"
        if math.isnan(self.theirs):
            theirs = ratio = ""
        return f"| {self.work} | {self.peer} | {theirs} | {ours} | {ratio} | {self.check} |"


def by_turns(*functions, rounds=3, enough_seconds=math.inf):
    """For each function, its median seconds and its last result. No round follows one that has
    taken `enough_seconds`."""
    seconds = [[] for _ in functions]
    results = [None] * len(functions)
    for _ in range(rounds):
        if sum(some[-1] for some in seconds if some) > enough_seconds:
            break
        for number, function in enumerate(functions):
            started = time.perf_counter()
            results[number] = function()
            seconds[number].append(time.perf_counter() - started)
    return list(zip(map(statistics.median, seconds), results, strict=True))


def run_process(command, folder=None):
    """Run a command to its end, and give the peak memory of its largest process in MB."""
    done = subprocess.run(
        [sys.executable, "-S", "-c", _MEASURE, *map(str, command)],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr[-3000:]}")
    return int(done.stdout.split()[-1]) / 1024


@contextmanager
def time_within(owner, name):
    """Gives a list of the seconds that each call of this function takes, on any thread."""
    function, seconds = getattr(owner, name), []

    @wraps(function)
    def timed(*given, **options):
        started = time.perf_counter()
        try:
            return function(*given, **options)
        finally:
            seconds.append(time.perf_counter() - started)

    with mock.patch.object(owner, name, timed):
        yield seconds
