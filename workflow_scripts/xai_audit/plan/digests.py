"""Digests of what a job depends on and Snakemake cannot see: code, libraries and users' files."""

import ast
import hashlib
import json
import os
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

from xai_audit.core.job import STATE, atomically

PACKAGE = Path(__file__).parents[1]
# Libraries whose version can change a result, by import name, with their distributions.
LIBRARIES = {
    "matplotlib": ["matplotlib"],
    "numpy": ["numpy"],
    "pandas": ["pandas"],
    "scipy": ["scipy"],
    "sklearn": ["scikit-learn"],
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
    digests, pending, seen = {"": digest}, {*imports, *modules}, set[str]()
    while pending:
        seen.add(name := pending.pop())
        if source := _source_of(name):
            digests[name], imports = _read_module(source)
            pending |= imports - seen
    used = sorted({name.partition(".")[0] for name in seen} & set(LIBRARIES))
    code = _sha256(json.dumps(digests, sort_keys=True))
    return {"code": code, **{name: _version(name) for name in used}}


def file_digests(paths: Iterable[Path]) -> list[str]:
    """Of files or folders. One is read again only if a size or a time in it has changed."""
    digests = []
    for path in paths:
        files = _files_in(path)
        stats = zip(files, map(os.stat, files.values()), strict=True)
        stamps = [(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats]
        state, note = _sha256(repr(stamps)), STATE / "digests" / _sha256(str(path.resolve()))
        if not (note.exists() and (known := note.read_text()).startswith(state)):
            contents = {name: _content(file) for name, file in files.items()}
            known = state + (contents.get("") or _sha256(repr(contents)))
            note.parent.mkdir(parents=True, exist_ok=True)
            with atomically({"note": note}) as temporary:
                temporary["note"].write_text(known)
        digests.append(known.removeprefix(state))
    return digests


def _files_in(path: Path) -> dict[str, str]:
    """By their names within the folder. Strings, since a corpus can hold 50,000 files."""
    if not path.is_dir():
        return {"": str(path)}
    files, results = dict[str, str](), Path("results").resolve()
    for folder, below, names in os.walk(path):
        below[:] = sorted(n for n in below if n[0] != "." and Path(folder, n).resolve() != results)
        found = (f"{folder}/{name}" for name in sorted(names) if name[0] != ".")
        files |= {file.removeprefix(str(path)): file for file in filter(os.path.isfile, found)}
    return files


def _content(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _source_of(module: str) -> Path | None:
    package, *parts = module.split(".")
    path = PACKAGE.joinpath(*parts).with_suffix(".py")
    return path if package == PACKAGE.name and path.is_file() else None


@cache
def _read_module(path: Path) -> tuple[str, frozenset[str]]:
    """The digest of a file's syntax tree, and every name in it that could be an imported module."""
    tree, imports = ast.parse(path.read_bytes()), set[str]()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            imports.update([node.module, *(f"{node.module}.{a.name}" for a in node.names)])
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [statement for statement in node.body if not _is_docstring(statement)]
    return _sha256(ast.dump(tree)), frozenset(imports)


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


@cache
def _version(library: str) -> str:
    installed = (
        found for name in LIBRARIES[library] for found in metadata.distributions(name=name)
    )
    return " ".join(distribution.version for distribution in installed)


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()
