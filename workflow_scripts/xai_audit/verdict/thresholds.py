"""The last step of Huang's process: comparing each method with the thresholds that the user set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from xai_audit.metrics.base import Measure
from xai_audit.support.errors import listing
from xai_audit.verdict.intervals import Estimate


@dataclass(frozen=True)
class Miss:
    method: str
    metric: str
    value: float
    threshold: float
    advice: str


def missed(
    thresholds: Mapping[str, float],
    measures: Mapping[str, Measure],
    estimates: Mapping[str, Mapping[str, Estimate]],
    methods: Sequence[str],
    untried: Sequence[str],
    required: Sequence[str] = (),
) -> list[Miss]:
    """An undefined value is a miss. A method that the metric does not apply to has none, unless it
    is `required`."""
    instead = (
        f"Untried methods that fit: {listing(untried, 25)}."
        if untried
        else "No other method fits this study."
    )
    misses = []
    for metric, limit in thresholds.items():
        higher = metric in measures and measures[metric].better == "higher"
        for method in required or (m for m in methods if m in estimates.get(metric, methods)):
            value = estimates.get(metric, {}).get(method, Estimate(float("nan"))).value
            if not (value >= limit if higher else value <= limit):
                wanted = f"at {'least' if higher else 'most'} {limit:g}"
                found = f"{value:.4g}" if value == value else "undefined"
                advice = f"Replace {method}: its {metric} is {found}, and should be {wanted}."
                advice += "" if required else f" {instead}"
                misses.append(Miss(method, metric, value, limit, advice))
    return misses
