"""The methods and metrics that exist, and a user's choice among them."""

from collections.abc import Callable
from functools import cache
from importlib import metadata
from typing import Any

from pydantic import Field, create_model

from xai_audit.core.metric import Metric
from xai_audit.methods.base import Family, Method, MethodChoice
from xai_audit.settings.base import Name, Settings, can_name_a_file, one_of
from xai_audit.settings.sources import check_readable, function_in, local_path
from xai_audit.support.registry import discover

ENTRY_POINTS = "xai_audit.methods"

type Fitting = Callable[[], list[str]]
"""Gives the methods that an error may offer in the place of an unknown one."""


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
    found = {name: _find(name).method for name in (*built_in_methods(), *_installed())}
    return dict(sorted(found.items(), key=lambda item: list(Family).index(item[1].family)))


def _find(name: Any, fitting: Fitting = list) -> MethodChoice:
    """Under its usual label, and still without parameters."""
    if isinstance(name, Method) or callable(name):
        return MethodChoice(name, getattr(name, "name", None) or getattr(name, "__name__", ""))
    if isinstance(name, str) and (method := built_in_methods().get(name)):
        return MethodChoice(f"{method.module}:{name}", name)
    if own := function_in(name):
        check_readable(path := local_path(own.file))
        return MethodChoice(f"{path}:{own.function}", own.function)
    if not (isinstance(name, str) and name in _installed()):
        one_of("method", name, fitting() or [*built_in_methods(), *_installed()])
    return MethodChoice(_installed()[name], name)


@cache
def all_metrics() -> dict[str, Metric]:
    return discover("xai_audit.metrics", Metric)


def choose_method_or_family(given: Any, fitting: Fitting = list) -> MethodChoice | Family:
    if isinstance(given, dict) and set(given) == {"family"}:
        return Family[one_of("family", given["family"], [f.name.lower() for f in Family]).upper()]
    return choose_method(given, fitting)


def choose_method(given: Any, fitting: Fitting = list) -> MethodChoice:
    """Read a method's name, or a mapping of `name`, `as` and the method's own parameters."""
    entry = given if isinstance(given, dict) else {"name": given}
    if "name" not in entry:
        raise ValueError("write a method as its name, or as {name: ..., parameter: value}.")
    found = _find(entry["name"], fitting)
    name, declared = found.label, found.method.parameters
    if (
        len(entry) == 1
        and can_name_a_file(name)
        and all(p.default is not p.empty for p in declared.values())
    ):
        return MethodChoice(found.origin, name, {key: p.default for key, p in declared.items()})
    fields: dict[str, Any] = {
        key: (
            Any if p.annotation is p.empty else p.annotation,
            ... if p.default is p.empty else p.default,
        )
        for key, p in declared.items()
    }
    label = (Name, Field(name, alias="as", validate_default=True))
    model = create_model(
        name, __base__=Settings, name=(Any, Field(exclude=True)), label=label, **fields
    )
    checked = model.model_validate(entry).model_dump(mode="json")
    return MethodChoice(found.origin, checked["label"], {key: checked[key] for key in declared})


def choose_metric(given: Any) -> Metric:
    return all_metrics()[one_of("metric", given, list(all_metrics()))]
