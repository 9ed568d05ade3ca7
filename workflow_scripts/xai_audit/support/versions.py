"""The versions of libraries."""

from collections.abc import Iterable
from functools import cache
from importlib import metadata

# Those whose version can change a result, by import name, with their distributions.
LIBRARIES = {
    **{name: [name] for name in ("catboost", "lightgbm", "numba", "numpy", "pandas")},
    **{name: [name] for name in ("pyarrow", "scipy", "shap", "timm", "torch", "torchvision")},
    **{name: [name] for name in ("captum", "icu4py", "regex")},
    "PIL": ["pillow"],
    "sklearn": ["scikit-learn"],
    "transformers": ["transformers", "tokenizers"],
    "tree_sitter_java": ["tree-sitter-java"],
    "treelite": ["treelite"],
    "xgboost": ["xgboost", "xgboost-cpu"],
}


def versions_of(libraries: Iterable[str]) -> dict[str, str]:
    return {library: version for library in libraries if (version := version_of(library))}


@cache
def version_of(library: str) -> str:
    names = LIBRARIES.get(library, [library])
    return " ".join(one.version for name in names for one in metadata.distributions(name=name))
