"""Finding the methods or metrics that a package's modules define, with no central list."""

import importlib
import pkgutil
from collections.abc import Callable
from typing import Any


class Described:
    """A function that is known by its name and its docstring."""

    function: Callable[..., Any]

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def module(self) -> str:
        return self.function.__module__

    @property
    def summary(self) -> str:
        """The docstring's first paragraph, on one line."""
        return " ".join((self.function.__doc__ or "").partition("\n\n")[0].split())


def discover[T: Described](package: str, kind: type[T]) -> dict[str, T]:
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__, f"{package}.")
    public = (importlib.import_module(m.name) for m in modules if "._" not in m.name)
    members = (member for module in public for member in vars(module).values())
    return {member.name: member for member in members if isinstance(member, kind)}
