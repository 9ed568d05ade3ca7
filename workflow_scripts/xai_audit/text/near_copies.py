"""Grouping texts that are nearly the same, by MinHash."""

import re
import zlib
from collections.abc import Sequence

import numpy as np

from xai_audit.support.arrays import Array, connected
from xai_audit.support.seeds import stream

SHINGLE_TOKENS = 3
BANDS, BAND_HASHES = 32, 8
# Near-copies chain. Where one chain would take too much of a corpus, the next similarity is tried.
SIMILARITIES = (0.85, 0.9, 0.95, 1.0)
LARGEST_SHARE = 0.2


def group_near_copies(texts: Sequence[str], families: Sequence[str]) -> tuple[Array, float]:
    """Each text's group, and the Jaccard similarity from which two texts were joined."""
    signatures = _signatures(texts)
    first, second = _candidates(signatures)
    # A place at a time, since all pairs' signatures together could fill the memory.
    alike = sum(place[first] == place[second] for place in signatures.T) / signatures.shape[1]
    eldest: dict[str, int] = {}
    kin = [eldest.setdefault(name, row) if name else row for row, name in enumerate(families)]
    for similarity in SIMILARITIES:
        joined = alike >= similarity
        ends = np.append(first[joined], kin), np.append(second[joined], np.arange(len(texts)))
        groups = connected(len(texts), *ends)
        if np.bincount(groups).max() <= LARGEST_SHARE * len(texts):
            break
    return groups, similarity


def _signatures(texts: Sequence[str]) -> Array:
    """Two texts agree in about the share of places that their sets of shingles overlap."""
    factors = stream(0, "minhash").integers(2**64, size=(BANDS * BAND_HASHES, 1), dtype=np.uint64)
    factors |= np.uint64(1)
    signatures = np.empty((len(texts), len(factors)), dtype=np.uint32)
    for signature, text in zip(signatures, texts, strict=True):
        tokens = re.findall(r"\w+|\S", text.casefold())
        starts = range(max(1, len(tokens) - SHINGLE_TOKENS + 1))
        shingles = {" ".join(tokens[start : start + SHINGLE_TOKENS]) for start in starts}
        hashes = np.array([zlib.crc32(shingle.encode()) for shingle in shingles], dtype=np.uint64)
        signature[:] = (factors * hashes).min(axis=1) >> np.uint64(32)
    return signatures


def _candidates(signatures: Array) -> tuple[Array, Array]:
    """Pairs that agree in a whole band. Each text is paired only with its neighbour there, but
    the bands order their ties differently, so close pairs meet in one of them."""
    pairs = []
    for band in range(BANDS):
        keys = np.roll(signatures, -band * BAND_HASHES, axis=1)[:, : 3 * BAND_HASHES]
        order = np.lexsort(keys.T[::-1])
        same = (keys[order[1:], :BAND_HASHES] == keys[order[:-1], :BAND_HASHES]).all(axis=1)
        pairs.append(order[1:][same] * len(order) + order[:-1][same])
    first, second = np.divmod(np.unique(np.concatenate(pairs)), len(signatures))
    return first, second
