"""The stages before any method runs."""

import importlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xai_audit.common.stages import Kind, Need, Prepared, Trained
from xai_audit.support.privacy import without_places

if TYPE_CHECKING:
    from xai_audit.settings.study import Study


def kind_of(study: Study) -> Kind:
    return importlib.import_module(f"xai_audit.{study.kind}.stages")


def prepare(study: Study, files: Mapping[str, Path] = {}) -> Prepared:
    """Read and split the data, and find out what the model allows."""
    prepared = kind_of(study).prepare(study, dict(files))
    outline, overview = prepared.outline, prepared.overview
    if predictor := getattr(prepared.data, "predictor", None):
        from xai_audit.config.trials import failures_of

        failures = failures_of(predictor, prepared.data.folds, Need.LABELS in outline.allows)
        outline = replace(
            outline,
            allows=tuple(need for need in outline.allows if need.name.lower() not in failures),
            failures={name: without_places(why) for name, why in failures.items()},
        )
    paths = tuple(source for source in study.sources if isinstance(source, str))
    notes = [without_places(note, paths) for note in overview.notes]
    return replace(prepared, outline=outline, overview=replace(overview, notes=notes))


def train(study: Study, data: Any, shard: str, fitted: Any = None, threads: int = 1) -> Trained:
    """A model for each data set of the shard, and how good it is."""
    return kind_of(study).train(study, data, shard, fitted, threads)
