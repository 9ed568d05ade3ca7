"""The methods and metrics that exist, and a user's choice among them."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

from pydantic import Field, create_model

from xai_audit.config.base import Name, Settings, one_of
from xai_audit.core.registry import discover
from xai_audit.methods.base import Family, Method
from xai_audit.metrics.base import Metric


@cache
def all_methods() -> dict[str, Method]:
    """In the order of the taxonomy, with the controls last."""
    found = discover("xai_audit.methods", Method)
    return dict(sorted(found.items(), key=lambda item: list(Family).index(item[1].family)))


@cache
def all_metrics() -> dict[str, Metric]:
    return discover("xai_audit.metrics", Metric)


@dataclass(frozen=True)
class MethodChoice:
    method: Method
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
        method = self.method
        return {
            "module": method.module,
            "method": method.name,
            "label": self.label,
            "parameters": self.parameters,
        }


def choose_method_or_family(given: Any) -> MethodChoice | Family:
    if isinstance(given, dict) and set(given) == {"family"}:
        return Family[one_of("family", given["family"], [f.name.lower() for f in Family]).upper()]
    return choose_method(given)


def choose_method(given: Any) -> MethodChoice:
    """Read a method's name, or a mapping of `name`, `as` and the method's own parameters."""
    entry = given if isinstance(given, dict) else {"name": given}
    if "name" not in entry:
        raise ValueError("write a method as its name, or as {name: ..., parameter: value}.")
    method = all_methods()[one_of("method", entry["name"], list(all_methods()))]
    defaults = {name: parameter.default for name, parameter in method.parameters.items()}
    if len(entry) == 1:
        return MethodChoice(method, method.name, defaults)
    fields: dict[str, Any] = {
        name: (parameter.annotation, parameter.default)
        for name, parameter in method.parameters.items()
    }
    label = (Name, Field(method.name, alias="as"))
    model = create_model(method.name, __base__=Settings, name=(str, ...), label=label, **fields)
    checked = model.model_validate(entry).model_dump()
    return MethodChoice(method, checked["label"], {name: checked[name] for name in defaults})


def choose_metric(given: Any) -> Metric:
    return all_metrics()[one_of("metric", given, list(all_metrics()))]
