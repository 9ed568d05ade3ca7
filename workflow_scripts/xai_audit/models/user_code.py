"""Loading a function from a user's file."""

import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from xai_audit.core.errors import InputError, suggestion


def call_users(name: str, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    try:
        return function(*arguments, **options)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{name} raised {type(error).__name__}: {error}") from error


def load_function(path: Path, name: str) -> Callable[..., Any]:
    """The file can import its neighbours, as it could if it were run as a script."""
    sys.path.insert(0, str(path.resolve().parent))
    spec = importlib.util.spec_from_file_location(f"users_{path.stem}", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise InputError(f"Loading {path} raised {type(error).__name__}: {error}") from error
    functions = {key: value for key, value in vars(module).items() if callable(value)}
    if name not in functions:
        raise InputError(f"{path} has no function {name!r}. {suggestion(name, functions)}".strip())
    return functions[name]
