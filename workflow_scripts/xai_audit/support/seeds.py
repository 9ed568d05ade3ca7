"""Random streams that depend on what they are for, never on the order in which jobs run."""

import hashlib
import json

import numpy as np


def stream(seed: int, *purpose: str) -> np.random.Generator:
    digest = hashlib.sha256(json.dumps([seed, *purpose]).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))
