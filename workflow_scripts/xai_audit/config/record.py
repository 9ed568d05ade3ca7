"""What a reader needs to repeat a study, without its secrets or the places of its files."""

import json
import platform
from dataclasses import is_dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from xai_audit.config.selection import Selection
from xai_audit.report.described import Described
from xai_audit.settings.base import Settings
from xai_audit.settings.sources import Live
from xai_audit.settings.study import Study
from xai_audit.support.privacy import is_secret, public

# Those whose version can change a result, by import name, with their distributions.
LIBRARIES = {
    **{name: [name] for name in ("catboost", "lightgbm", "matplotlib", "numba", "numpy", "pandas")},
    **{name: [name] for name in ("pyarrow", "scipy", "shap", "timm", "torch", "torchvision")},
    "PIL": ["pillow"],
    "sklearn": ["scikit-learn"],
    "transformers": ["transformers", "tokenizers"],
    "tree_sitter_java": ["tree-sitter-java"],
    "treelite": ["treelite"],
    "xgboost": ["xgboost", "xgboost-cpu"],
}
_NAMED_LIBRARIES = {
    "table": ("pandas", "sklearn", "xgboost"),
    "ranking": ("sklearn", "xgboost"),
    "text": ("sklearn", "torch", "transformers", "tree_sitter_java"),
    "image": ("PIL", "timm", "torch", "torchvision", "transformers"),
}
_OF_GIVEN_MODELS = ("catboost", "lightgbm", "shap", "torch")


def described(name: str, study: Study, chosen: Selection) -> Described:
    hidden = ("methods", "metrics", "report")
    settings = {key: getattr(study, key) for key in type(study).model_fields if key not in hidden}
    settings |= {label: choice.parameters for label, choice in chosen.methods.items()}
    libraries = ["numpy", "scipy", *_NAMED_LIBRARIES.get(study.kind, ())]
    if study.kind == "table" and settings["model"] != "xgboost":
        libraries += _OF_GIVEN_MODELS
    versions = {library: version_of(library) for library in ("xai-audit", "snakemake", *libraries)}
    return Described(
        study.report.title or name,
        study.report.top_features,
        {label: choice.method.summary for label, choice in chosen.methods.items()},
        {metric.name: metric.summary for metric in chosen.metrics},
        chosen.left_out,
        {
            "Settings": {
                k: _spelt(k, v)
                for k, v in settings.items()
                if v not in (None, [], {}) or (k, v) == ("missing", [])
            },
            "Versions": {"python": platform.python_version()}
            | {k: v for k, v in versions.items() if v},
        },
    )


@cache
def version_of(library: str) -> str:
    names = LIBRARIES.get(library, [library])
    return " ".join(one.version for name in names for one in metadata.distributions(name=name))


def _spelt(name: str, value: Any) -> str:
    plain = _plain(name, value)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False, default=str)


def _plain(name: str, value: Any) -> Any:
    if value and is_secret(name):
        return "(hidden)"
    if isinstance(value, Settings):
        value = {key: getattr(value, key) for key in type(value).model_fields}
    if isinstance(value, dict):
        return {key: _plain(str(key), item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(name, item) for item in value]
    if isinstance(value, Live):
        return "in memory"
    if isinstance(value, str | Path):
        return public(value)
    return str(value) if is_dataclass(value) else value
