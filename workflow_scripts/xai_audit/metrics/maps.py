"""What can be asked of an image's map, or of a text's values by word."""

from xai_audit.core.metric import Requires
from xai_audit.metrics.base import Evidence, Measure, Sampling, metric


@metric([Requires.TWO_METHODS, Requires.MAPS])
def map_similarity(evidence: Evidence) -> list[Measure]:
    """Mean Pearson correlation between a method's map and the other methods' on the same image
    or text."""
    assert evidence.maps is not None
    return [evidence.against_others("map_similarity", "higher", evidence.maps.similarity)]


@metric([Requires.RANDOMISED])
def randomisation(evidence: Evidence) -> list[Measure]:
    """Correlation of a map with the one drawn after all weights were shuffled. A map that stays
    the same describes the input and not the model."""
    return [
        Measure(
            name, "lower", Sampling.DATASETS, {m: v[:, way] for m, v in evidence.randomised.items()}
        )
        for way, name in [(1, "randomisation"), (0, "randomisation_last_layer")]
    ]


@metric([Requires.MARKS])
def pointing_game(evidence: Evidence) -> list[Measure]:
    """How often the highest value lies inside what people have marked. It measures agreement with
    them and not with the model, so it never decides the verdict."""
    return [_inside(evidence, "pointing_game", 0)]


@metric([Requires.MARKS])
def mass_inside(evidence: Evidence) -> list[Measure]:
    """The share of the positive value that lies inside what people have marked."""
    return [_inside(evidence, "mass_inside", 1)]


def _inside(evidence: Evidence, name: str, which: int) -> Measure:
    assert evidence.maps is not None
    values = dict(zip(evidence.importances, evidence.maps.inside[..., which].T, strict=True))
    return Measure(name, "higher", Sampling.DATASETS, values)
