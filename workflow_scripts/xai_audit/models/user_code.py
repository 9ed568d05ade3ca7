"""Loading and calling what a user's Python file defines."""

import ast
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from xai_audit.core.environments import PACKAGE, ROOT
from xai_audit.core.errors import InputError, suggestion

MOST_FOLDERS = 20
_loaded: dict[tuple[Path, bytes], ModuleType] = {}


def call_users(name: str, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    try:
        return function(*arguments, **options)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{name} raised {type(error).__name__}: {error}") from error


def load_object(path: Path, name: str) -> Any:
    """The file can import its neighbours, as it could if it were run as a script."""
    if (key := (path.resolve(), path.read_bytes())) not in _loaded:
        sys.path.insert(0, str(key[0].parent))
        module = sys.modules[f"users_{path.stem}"] = ModuleType(f"users_{path.stem}")
        module.__file__ = str(key[0])
        # From the source, since Python's cache of bytecode trusts a file's size and date.
        call_users(f"Loading {path}", lambda: exec(compile(key[1], key[0], "exec"), vars(module)))
        _loaded[key] = module
    defined = {key: value for key, value in vars(_loaded[key]).items() if not key.startswith("__")}
    if name not in defined:
        raise InputError(
            f"{path} has no function or object {name!r}. {suggestion(name, defined)}".strip()
        )
    return defined[name]


def imported_from(folders: list[Path]) -> list[str]:
    """The files of the modules loaded so far that lie in these folders, and are not libraries."""
    libraries = [Path(sys.prefix), Path(sys.base_prefix), PACKAGE, ROOT / "workflow_scripts"]
    named = (
        vars(module).get("__file__")
        for module in list(sys.modules.values())
        if isinstance(module, ModuleType)
    )
    files = {
        Path(file)
        for file in named
        if isinstance(file, str) and file.startswith(tuple(map(str, folders)))
    }
    own = (
        file
        for file in files
        if file.is_file()
        and "site-packages" not in file.parts
        and not any(map(file.is_relative_to, libraries))
    )
    return sorted(map(os.path.relpath, own))


def files_behind(path: Path, root: Path | None = None) -> list[Path]:
    """The file and, for Python, the neighbours that it imports and the files that it names."""
    found = [path]
    for file in found:
        if file.suffix == ".py":
            found += [
                other
                for other in dict.fromkeys(_mentioned(file, root or path.parent))
                if other not in found
            ]
    return found


def _mentioned(file: Path, root: Path) -> Iterator[Path]:
    nodes = []
    # A fault in the file is told when it is loaded.
    with suppress(SyntaxError, ValueError, OSError):
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = file.parent if getattr(node, "level", 0) else root
            for alias in node.names:
                parts = [
                    *filter(None, (getattr(node, "module", None) or "").split(".")),
                    *alias.name.split("."),
                ]
                stems = [start.joinpath(*parts[:depth]) for depth in range(1, len(parts) + 1)]
                yield from filter(
                    os.path.isfile, (f for s in stems for f in (Path(f"{s}.py"), s / "__init__.py"))
                )
    texts = [node.value for node in nodes if isinstance(node, ast.Constant)]
    yield from _named(
        [text for text in texts if isinstance(text, str) and text.strip("./ ")], file.parent
    )


def _named(texts: list[str], beside: Path) -> Iterator[Path]:
    """Each text is tried in every folder that another names, since paths are joined from pieces."""
    folders = list(dict.fromkeys([Path(), beside]))
    for folder in folders:
        for path in (folder / text for text in dict.fromkeys(texts)):
            # Unlike pathlib's, these tests take a text that is too long for a name.
            is_file, is_folder = os.path.isfile, os.path.isdir
            if is_file(path) or is_file(path / "config.json"):
                yield path
            elif is_folder(path) and path not in folders and len(folders) < MOST_FOLDERS:
                folders.append(path)
