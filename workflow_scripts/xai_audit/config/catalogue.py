"""The methods and metrics that exist, and a user's choice among them."""

import inspect
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

from pydantic import Field, create_model

from xai_audit.config.base import Name, Settings, can_name_a_file, one_of
from xai_audit.config.sources import check_readable, function_in, local_path
from xai_audit.core.environments import Environment
from xai_audit.core.registry import discover
from xai_audit.methods.base import Family, Method, method_of
from xai_audit.metrics.base import Metric
from xai_audit.models.user_code import call_users, files_behind

ENTRY_POINTS = "xai_audit.methods"


@cache
def built_in_methods() -> dict[str, Method]:
    return discover("xai_audit.methods", Method)


@cache
def _installed() -> dict[str, str]:
    """The origins of the methods that packages offer. One is imported only when it is wanted."""
    return {entry.name: entry.value for entry in metadata.entry_points(group=ENTRY_POINTS)}


@cache
def all_methods() -> dict[str, Method]:
    """In the order of the taxonomy, with the controls last."""
    found = {name: _find(name)[0] for name in (*built_in_methods(), *_installed())}
    return dict(sorted(found.items(), key=lambda item: list(Family).index(item[1].family)))


def _find(name: Any) -> tuple[Method, str, str]:
    """A method, its origin, and its usual label."""
    if isinstance(name, str) and (method := built_in_methods().get(name)):
        return method, f"{method.module}:{name}", name
    if own := function_in(name):
        check_readable(path := local_path(own.file))
        origin = f"{path}:{own.function}"
        name = own.function
    else:
        origin = _installed()[one_of("method", name, [*built_in_methods(), *_installed()])]
    return call_users(f"Loading the method {origin}", method_of, {"origin": origin}), origin, name


@cache
def all_metrics() -> dict[str, Metric]:
    return discover("xai_audit.metrics", Metric)


@dataclass(frozen=True)
class MethodChoice:
    method: Method
    origin: str
    label: str
    """Its name in the results."""
    parameters: dict[str, Any] = field(default_factory=dict)
    """Every parameter, with the defaults filled in."""

    @property
    def is_control(self) -> bool:
        return self.method.family is Family.CONTROL

    @property
    def described(self) -> dict[str, Any]:
        """As a job is told of it."""
        return {"origin": self.origin, "label": self.label, "parameters": self.parameters}

    @cached_property
    def files(self) -> list[Path]:
        """What its results depend on, outside the package."""
        method, declared = self.method, self.method.parameters
        files = [
            Path(v) for name, v in self.parameters.items() if declared[name].annotation is Path
        ]
        if method.environment:
            files += Environment(method.environment).files
        if not method.module.startswith("xai_audit."):
            place = self.origin.rpartition(":")[0]
            if place.endswith(".py"):
                return files + files_behind(Path(place))
            file = Path(inspect.getfile(method.function))
            depth = method.module.count(".") + (file.name == "__init__.py")
            files += files_behind(file, file.parents[depth])
        return files


def choose_method_or_family(given: Any) -> MethodChoice | Family:
    if isinstance(given, dict) and set(given) == {"family"}:
        return Family[one_of("family", given["family"], [f.name.lower() for f in Family]).upper()]
    return choose_method(given)


def choose_method(given: Any) -> MethodChoice:
    """Read a method's name, or a mapping of `name`, `as` and the method's own parameters."""
    entry = given if isinstance(given, dict) else {"name": given}
    if "name" not in entry:
        raise ValueError("write a method as its name, or as {name: ..., parameter: value}.")
    method, origin, name = _find(entry["name"])
    declared = method.parameters
    if (
        len(entry) == 1
        and can_name_a_file(name)
        and all(p.default is not p.empty for p in declared.values())
    ):
        return MethodChoice(method, origin, name, {key: p.default for key, p in declared.items()})
    fields: dict[str, Any] = {
        key: (
            Any if p.annotation is p.empty else p.annotation,
            ... if p.default is p.empty else p.default,
        )
        for key, p in declared.items()
    }
    label = (Name, Field(name, alias="as", validate_default=True))
    model = create_model(name, __base__=Settings, name=(str, ...), label=label, **fields)
    checked = model.model_validate(entry).model_dump(mode="json")
    return MethodChoice(method, origin, checked["label"], {key: checked[key] for key in declared})


def choose_metric(given: Any) -> Metric:
    return all_metrics()[one_of("metric", given, list(all_metrics()))]
