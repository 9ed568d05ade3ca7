"""From shards of maps to what the summaries need, one shard at a time."""

from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np

from xai_audit.core.images import Mapped, MappedImage, Shard, most_disputed, similarities
from xai_audit.core.results import Effort, Explanation, Finding


def merge(
    shards: Iterable[Shard], controls: Collection[str], labelled: bool
) -> tuple[Mapped, list[Finding]]:
    """The findings hold only each method's effort."""
    names = []
    changes = []
    similarity = []
    degenerate = []
    gaps = []
    effort = Effort()
    gallery = list[MappedImage]()
    class_names = dict[str, str]()
    right = 0
    labels = Counter[int]()
    for shard in shards:
        for image in shard.images:
            names.append(image.name)
            changes.append(image.changes)
            similarity.append(similarities(image.maps, image.maps))
            degenerate.append(~image.maps.any(axis=(1, 2)))
            labels[image.explained] += labelled
            right += image.explained == image.predicted
        gaps.append(
            np.max([np.abs(i.maps[:, None] - i.maps).max(axis=(2, 3)) for i in shard.images], 0)
        )
        pictured = [image for image in shard.images if image.picture is not None]
        gallery = most_disputed(gallery + pictured, [m not in controls for m in shard.methods])
        class_names |= shard.class_names
        effort += shard.effort
    rows, columns = image.maps.shape[1:]
    facts = {"Layer": f"{shard.layer}, {rows} by {columns} cells. {' '.join(shard.notes)}".strip()}
    if labelled:
        facts["Accuracy"] = (
            f"{right / len(names):.1%} of these images, against "
            f"{max(labels.values()) / len(names):.1%} for the majority class"
        )
    arrays = np.array(changes), np.array(similarity), np.array(degenerate), np.max(gaps, axis=0)
    mapped = Mapped(
        names, shard.methods, *arrays, gallery, class_names, facts, right, max(labels.values())
    )
    nothing = Explanation(np.zeros(0))
    size = len(names)
    return mapped, [Finding("", method, nothing, size, size, effort) for method in shard.methods]
