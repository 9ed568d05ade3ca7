"""Filling the templates. A page is one file that needs no network."""

import math
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from xai_audit.support.errors import in_prose


def render(template: str, **context: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": number,
        "percent": "{:z.1%}".format,
        "points": lambda value: "" if math.isnan(value) else f"{value:z.1f}",
        "p_value": _p_value,
        "along": lambda value, longest: round(min(max(100 * value / longest, 0), 100), 1),
        "in_prose": in_prose,
        "with_code": _with_code,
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


def _with_code(text: str) -> Markup:
    """Settings stand between backticks."""
    pieces = enumerate(text.split("`") if text.count("`") % 2 == 0 else [text])
    return Markup().join(Markup("<code>{}</code>").format(p) if n % 2 else p for n, p in pieces)
