"""The stages of an audit, as plain functions from values to values.

`audit()` calls them in turn, and a rule of the workflow calls one.
"""

from xai_audit.pipeline.decisions import reasons, subgroups
from xai_audit.pipeline.explaining import SecondModels, augment, coalitions, explain, signed_values
from xai_audit.pipeline.judging import (
    criteria_of,
    drop_column,
    evaluate,
    judge,
    judging_of,
    measure,
    randomise,
    retrain,
)
from xai_audit.pipeline.training import kind_of, prepare, train

__all__ = [
    "SecondModels",
    "augment",
    "coalitions",
    "criteria_of",
    "drop_column",
    "evaluate",
    "explain",
    "judge",
    "judging_of",
    "kind_of",
    "measure",
    "prepare",
    "randomise",
    "reasons",
    "retrain",
    "signed_values",
    "subgroups",
    "train",
]
