"""Digests of our modules, and the versions of the libraries that can change a result."""

import ast
import os
import sys

from xai_audit.support.digests import sha256
from xai_audit.support.environments import PACKAGE
from xai_audit.support.state import STATE, remembered
from xai_audit.support.versions import LIBRARIES, version_of


def code_digests() -> dict[str, str]:
    """By the name under which each is imported. Comments, docstrings and layout do not count."""
    # A wheel holds a second copy of the package, beside its rules.
    names = (path.relative_to(PACKAGE) for path in sorted(PACKAGE.rglob("*.py")))
    sources = {
        ".".join([PACKAGE.name, *name.with_suffix("").parts]).removesuffix(".__init__"): (
            PACKAGE / name
        ).read_text(encoding="utf-8")
        for name in names
        if "workflow_scripts" not in name.parts
    }
    templates = sorted((PACKAGE / "report" / "templates").iterdir())
    pages = [template.read_text(encoding="utf-8") for template in templates]
    sources[f"{PACKAGE.name}.report.pages"] += f"\nTEMPLATES = {pages!r}"
    # Beside the bytecode, they also serve the first run in each other folder.
    shared = PACKAGE / "__pycache__"
    digests = remembered(
        (shared if os.access(shared, os.W_OK) else STATE) / "modules",
        sha256(repr([sys.version, sources])),
        lambda: {module: _digest(source) for module, source in sources.items()},
    )
    return digests | {library: version_of(library) for library in LIBRARIES}


def _digest(source: str) -> str:
    return sha256(ast.dump(ast.parse(source, optimize=2)))[:16]
