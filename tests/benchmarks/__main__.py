import argparse
import os
import platform
from pathlib import Path

from benchmarks import (
    agnostic,
    doors,
    given_values,
    images,
    limits,
    live,
    maps,
    methods,
    ranking,
    sizes,
    tables,
    text,
    verdict,
    whole,
    words,
    workflow,
)
from benchmarks.timing import HEADER

MODULES = (
    tables,
    agnostic,
    methods,
    ranking,
    text,
    words,
    images,
    maps,
    live,
    sizes,
    workflow,
    whole,
    doors,
    limits,
    given_values,
    verdict,
)
BENCHMARKS = {name: run for module in MODULES for name, run in module.BENCHMARKS.items()}
QUICK = [
    "release_small",
    "run_usual",
    "one_method",
    "quantus",
    "permutation",
    "tree_shap",
    "distances",
    "start_up",
]

parser = argparse.ArgumentParser(prog="make bench")
parser.add_argument("--data", type=Path, help="a folder of real data; without it, data is made up")
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(["quick", *BENCHMARKS]))
chosen = parser.parse_args()
names = [one for name in chosen.names for one in (QUICK if name == "quick" else [name])]
if unknown := set(names) - set(BENCHMARKS):
    parser.error(f"unknown benchmark {unknown.pop()}; there are {', '.join(BENCHMARKS)}")

print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
print(f"Data: {chosen.data or 'generated, since no DATA folder was given'}\n\n{HEADER}")
for name in names or BENCHMARKS:
    for comparison in BENCHMARKS[name](chosen.data and chosen.data.resolve()):
        print(comparison, flush=True)
