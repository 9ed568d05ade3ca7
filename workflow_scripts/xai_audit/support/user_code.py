"""Loading and calling what a user's Python file defines."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from xai_audit.support.errors import InputError, suggestion


def call_users(name: str, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    try:
        return function(*arguments, **options)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{name} raised {type(error).__name__}: {error}") from error


def load_object(path: Path, name: str, modules: Callable[[str], Any] = import_module) -> Any:
    """`modules` gives those of the Python in which the file is to run."""
    defined = call_users(
        f"Loading {path}", lambda: _run(path.resolve(), path.read_bytes(), modules)
    )
    if name not in defined:
        raise InputError(
            f"{path} has no function or object {name!r}. {suggestion(name, defined)}".strip()
        )
    return defined[name]


@cache
def _run(path: Path, _content: bytes, modules: Callable[[str], Any]) -> dict[str, Any]:
    """The file can import its neighbours, as it could if it were run as a script."""
    modules("sys").path = [str(path.parent), *modules("sys").path]
    defined = modules("runpy").run_path(str(path), run_name=f"users_{path.stem}")
    return {name: value for name, value in defined.items() if not name.startswith("__")}
