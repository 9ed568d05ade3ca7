"""Input past a limit, under a cap on memory: how soon it is refused, and in which words."""

import json
import subprocess
import sys
import time

from PIL import Image

from benchmarks.images import VIT
from benchmarks.runs import XAI_AUDIT, new_folder

CAPPED = ["prlimit", f"--data={2 * 2**30}"]
MODEL = "def predict(rows):\n    return [0.2 + 0.6 * (len(row) % 2) for row in rows]\n"
CALL = "import numpy as np, m; from xai_audit import audit; audit({}, progress=False)"


def _table(folder, rows, columns):
    with (folder / "t.csv").open("w") as file:
        print(*(f"x{n}" for n in range(columns)), "y", sep=",", file=file)
        pair = "".join(",".join([digit] * (columns + 1)) + "\n" for digit in "01")
        file.write(pair * (rows // 2))
    return {"data": "t.csv", "target": "y"}


def _text(folder, words):
    (folder / "t.csv").write_text("text\n" + ("so very long " * (words // 3) + "\n") * 2)
    return {"kind": "text", "data": "t.csv", "model": "m.py:predict"}


def _image(folder, side):
    (folder / "images").mkdir()
    Image.new("L", (side, side)).save(folder / "images/large.png")
    return {"kind": "image", "data": "images", "model": VIT}


def _ones(rows, columns):
    return f"lambda x: x[:, 0], np.broadcast_to(np.float32(1), ({rows}, {columns}))"


# What is too large: its study, and the arguments of `audit()`.
CASES = {
    "60 million rows": (lambda at: _table(at, 60_000_000, 1), _ones(60_000_000, 2)),
    "50,000 columns": (lambda at: _table(at, 500, 50_000), _ones(500, 50_000)),
    "100 million cells": (lambda at: _table(at, 1_000_000, 100), _ones(1_000_000, 100)),
    "3 million words": (
        lambda at: _text(at, 3_000_000),
        "m.predict, ['so very long ' * 10**6] * 2",
    ),
    "144 million pixels": (lambda at: _image(at, 12_000), f"{VIT!r}, 'images', kind='image'"),
}


def limits(data):
    yield "\n| Input | By | Seconds | Exit code | Last words |\n|---|---|---|---|---|"
    for name, (study_in, arguments) in CASES.items():
        (folder := new_folder()).joinpath("m.py").write_text(MODEL)
        (folder / "config.yaml").write_text(json.dumps({"studies": {"s": study_in(folder)}}))
        call = [sys.executable, "-c", CALL.format(arguments)]
        for door, words in {"the command": [XAI_AUDIT, "run"], "`audit()`": call}.items():
            started = time.perf_counter()
            done = subprocess.run(
                ["timeout", "60", *CAPPED, *words], cwd=folder, capture_output=True, text=True
            )
            seconds, said = time.perf_counter() - started, done.stderr.strip().rpartition("\n")[2]
            yield f"| {name} | {door} | {seconds:.0f} | {done.returncode} | {said[:200]} |"


BENCHMARKS = {"limits": limits}
