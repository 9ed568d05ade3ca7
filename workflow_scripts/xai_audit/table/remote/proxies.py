"""Objects that stand for those in the user's Python, so that one adapter serves both places."""

import builtins
import importlib
import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any, ClassVar

from xai_audit.table.remote.interpreter import Interpreter, Python

type Importer = Callable[[str], Any]
type _Lineage = tuple[tuple[str, str], ...]

_ASKED = ("__name__", "__version__", "__sklearn_tags__")


class Proxy:
    """Its type has the name and the module of the original's."""

    __slots__ = ("_home_", "_number_")
    _home_: Interpreter
    _number_: int
    _lineage_: ClassVar[_Lineage] = ()

    def __init__(self, home: Interpreter, number: int) -> None:
        object.__setattr__(self, "_home_", home)
        object.__setattr__(self, "_number_", number)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name not in _ASKED:
            raise AttributeError(name)
        return _call(Proxy(self._home_, 1), self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        beside(self, "builtins").setattr(self, name, value)

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        return beside(self, "builtins").vars(self)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Treelite and shap tell scikit-learn's trees by `isinstance`."""
        known = (getattr(sys.modules.get(m), n, None) for m, n in self._lineage_ if "sklearn." in m)
        return next(filter(None, known), type(self))

    def __repr__(self) -> str:
        return beside(self, "builtins").repr(self)

    def __copy__(self) -> Any:
        return beside(self, "copy").copy(self)

    def __deepcopy__(self, memo: Any) -> Any:
        return beside(self, "copy").deepcopy(self)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return _restored, (self._home_.python, beside(self, "__main__").pickled(self))

    def __del__(self) -> None:
        if self._number_ > 1:
            self._home_.dropped.append(self._number_)


class _Module:
    """Asks for each member once."""

    def __init__(self, module: Proxy) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, member := getattr(self._module, name))
        return member


def importer(python: Python | None) -> Importer:
    """Gives modules of that Python, or else of this one."""
    return partial(_call, Proxy(Interpreter.of(python), 0)) if python else importlib.import_module


def beside(thing: Any, module: str) -> Any:
    """A module of the Python in which the thing lives."""
    if isinstance(thing, Proxy):
        if module not in (known := thing._home_.modules):
            known[module] = _Module(_call(Proxy(thing._home_, 0), module))
        return known[module]
    return importlib.import_module(module)


def lineage_of(thing: Any) -> _Lineage:
    """The module and the name of its class, and of each that this derives from."""
    if isinstance(thing, Proxy):
        return thing._lineage_
    return tuple((kind.__module__, kind.__name__) for kind in type(thing).__mro__)


def is_a(thing: Any, kind: str) -> bool:
    return any(name == kind for _, name in lineage_of(thing))


def _call(function: Proxy, /, *arguments: Any, **options: Any) -> Any:
    home = function._home_

    def find(number: int, lineage: _Lineage, abilities: tuple[str, ...]) -> Proxy:
        return _type_like(lineage, abilities)(home, number)

    result, error = home.ask((function, arguments, options), _refer, find)
    if error:
        raise _error_like(*error[0])(error[1])
    return result


def _refer(thing: Any) -> tuple[str, int] | None:
    return ("object", thing._number_) if isinstance(thing, Proxy) else None


@cache
def _type_like(lineage: _Lineage, abilities: tuple[str, ...]) -> type[Proxy]:
    def passed_on(name: str) -> Callable[..., Any]:
        return lambda self, *arguments: _call(Proxy(self._home_, 1), self, name)(*arguments)

    own: dict[str, Any] = {n: _call if n == "__call__" else passed_on(n) for n in abilities}
    module, name = lineage[0]
    return type(name, (Proxy,), own | {"__module__": module, "__slots__": (), "_lineage_": lineage})


@cache
def _error_like(*names: str) -> type[Exception]:
    """It is caught as the original would be."""
    known = (getattr(builtins, name, None) for name in names)
    bases = tuple(kind for kind in known if isinstance(kind, type) and issubclass(kind, Exception))
    return type(
        names[0],
        bases or (Exception,),
        {"__init__": Exception.__init__, "__str__": Exception.__str__},
    )


def _restored(python: Python, content: bytes) -> Any:
    return importer(python)("pickle").loads(content)
