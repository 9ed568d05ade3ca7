"""Digests of what a job depends on and Snakemake cannot see: its code and its libraries."""

import ast
import json
import sys
from functools import cache
from importlib import metadata
from pathlib import Path

from xai_audit.core.digests import sha256
from xai_audit.core.environments import PACKAGE
from xai_audit.core.state import STATE, remembered

# Libraries whose version can change a result, by import name, with their distributions.
LIBRARIES = {
    "catboost": ["catboost"],
    "lightgbm": ["lightgbm"],
    "numba": ["numba"],
    "shap": ["shap"],
    "treelite": ["treelite"],
    "matplotlib": ["matplotlib"],
    "numpy": ["numpy"],
    "pandas": ["pandas"],
    "scipy": ["scipy"],
    "sklearn": ["scikit-learn"],
    "PIL": ["pillow"],
    "timm": ["timm"],
    "torchvision": ["torchvision"],
    "torch": ["torch"],
    "transformers": ["transformers", "tokenizers"],
    "tree_sitter_java": ["tree-sitter-java"],
    "xgboost": ["xgboost", "xgboost-cpu"],
}


@cache
def code_key(script: Path, modules: tuple[str, ...] = ()) -> dict[str, str]:
    """A digest of the script and all that it imports from the package, and libraries' versions.

    Comments, docstrings and layout are not part of it.
    """
    digest, imports = _read_module(script)
    digests = {"": digest}
    pending = {*imports, *modules}
    seen = set[str]()
    while pending:
        seen.add(name := pending.pop())
        if source := _source_of(name):
            digests[name], imports = _read_module(source)
            pending |= imports - seen
    used = sorted({name.partition(".")[0] for name in seen} & set(LIBRARIES))
    code = sha256(json.dumps(digests, sort_keys=True))
    return {"code": code, **{name: version_of(name) for name in used}}


def _source_of(module: str) -> Path | None:
    package, *parts = module.split(".")
    path = PACKAGE.joinpath(*parts).with_suffix(".py")
    return path if package == PACKAGE.name and path.is_file() else None


@cache
def _read_module(path: Path) -> tuple[str, frozenset[str]]:
    """Parsing them all would take a quarter of a dry run, so each result is kept."""
    note = STATE / "code" / sha256(str(path))
    state = f"{sys.version} {sha256(path.read_text(encoding='utf-8'))}"
    digest, imports = remembered(note, state, lambda: _parse(path))
    return digest, frozenset(imports)


def _parse(path: Path) -> tuple[str, list[str]]:
    """The digest of a file's syntax tree, and every name in it that could be an imported module."""
    tree = ast.parse(path.read_bytes())
    imports = set[str]()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            imports.update([node.module, *(f"{node.module}.{a.name}" for a in node.names)])
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [statement for statement in node.body if not _is_docstring(statement)]
    return sha256(ast.dump(tree)), sorted(imports)


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


@cache
def version_of(library: str) -> str:
    installed = (
        found for name in LIBRARIES[library] for found in metadata.distributions(name=name)
    )
    return " ".join(distribution.version for distribution in installed)
