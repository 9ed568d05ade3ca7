"""What can be asked of saliency maps alone."""

from xai_audit.core.metric import Requires
from xai_audit.metrics.base import Evidence, Measure, Sampling, metric


@metric([Requires.TWO_METHODS, Requires.MAPS])
def map_similarity(evidence: Evidence) -> list[Measure]:
    """Mean Pearson correlation between a method's map and the other methods' on the same image."""
    assert evidence.maps is not None
    return [evidence.against_others("map_similarity", "higher", evidence.maps.similarity)]


@metric([Requires.RANDOMISED])
def randomisation(evidence: Evidence) -> list[Measure]:
    """Correlation of a map with the one drawn after all weights were shuffled. A map that stays
    the same describes the image and not the model."""
    return [
        Measure(
            name, "lower", Sampling.DATASETS, {m: v[:, way] for m, v in evidence.randomised.items()}
        )
        for way, name in [(1, "randomisation"), (0, "randomisation_last_layer")]
    ]
