"""Filling the templates. A page is one file that needs no network."""

import math
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from xai_audit.support.errors import in_prose

TEMPLATES = Path(__file__).with_name("templates")


def render(template: str, **context: Any) -> str:
    """The context's `settings` are the words that the filter `with_settings` shows as code."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {
        "number": number,
        "percent": "{:z.1%}".format,
        "points": lambda value: "" if math.isnan(value) else f"{value:z.1f}",
        "p_value": _p_value,
        "along": lambda value, longest: round(min(max(100 * value / longest, 0), 100), 1),
        "in_prose": in_prose,
        "with_code": _with_code,
        "with_settings": lambda text: _with_code(text, context["settings"]),
        "whole": lambda value: "" if math.isnan(value) else f"{value:z,.0f}",
    }
    return environment.get_template(template).render(**context)


def number(value: float) -> str:
    """Three or four digits that matter. An undefined value is empty."""
    if math.isnan(value):
        return ""
    if abs(value) >= 1e6 or 0 < abs(value) < 1e-4:
        return f"{value:.2e}"
    if abs(value) >= 999.95 or value % 1 == 0:
        return f"{value:z,.0f}"
    return f"{value:#.{4 if abs(value) >= 0.1 else 3}g}"


def _p_value(p: float) -> str:
    if math.isnan(p):
        return ""
    return "< 0.0001" if p < 1e-4 else f"{p:.2g}"


def _with_code(text: str, only: Collection[str] | None = None) -> Markup:
    """What stands between backticks. A text that holds the user's names, which may have backticks
    of their own, needs `only`: the words with which code can start."""
    start = "[^`]" if only is None else rf"(?:{'|'.join(map(re.escape, only)) or '(?!)'})(?=[:`])"
    pieces = enumerate(re.split(rf"`({start}[^`]*)`", text))
    return Markup().join(Markup("<code>{}</code>").format(p) if n % 2 else p for n, p in pieces)
