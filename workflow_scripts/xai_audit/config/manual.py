"""The settings' reference page. `python -m xai_audit.config.manual` prints it."""

import inspect
import json

from pydantic.fields import FieldInfo

from xai_audit.config.catalogue import all_methods, all_metrics
from xai_audit.config.cluster import Slurm
from xai_audit.config.root import KINDS, Config
from xai_audit.ranking.settings import S2Search
from xai_audit.settings.base import Settings
from xai_audit.settings.boosting import XGBoost
from xai_audit.settings.sources import Download, Example, Repository
from xai_audit.settings.study import Report
from xai_audit.text.settings import Training

_OPENING = """\
# Configuration

<!-- Made from the settings' classes by `make docs`. -->

A config is a YAML file with one or more studies. An unknown key is an error.

```yaml
# config.yaml
studies:
  churn:
    kind: table
    data: customers.csv
    target: left
    methods:
      - tree_shap
      - {name: permutation, as: permutation_20, repeats: 20}
```
"""


def manual() -> str:
    sections: dict[str, type[Settings]] = {
        "Top level": Config,
        **{f"`kind: {kind}`": study for kind, study in KINDS.items()},
        "`slurm`": Slurm,
        "`report`": Report,
        "`xgboost`": XGBoost,
        "`training`": Training,
        "`model: {s2search}`": S2Search,
        "`data: {url, sha256}`": Download,
        "`data: {git, commit}`": Repository,
        "`data: {example}`": Example,
    }
    parts = [_section(title, settings) for title, settings in sections.items()]
    return "\n".join([_OPENING, *parts, _methods(), _metrics()])


def _section(title: str, settings: type[Settings]) -> str:
    fields = sorted(settings.model_fields.items(), key=lambda item: not item[1].is_required())
    rows = [[f"`{name}`", _default(f), f.description or ""] for name, f in fields if name != "kind"]
    table = _table(["Key", "Default", "Meaning"], rows)
    return f"## {title}\n\n{inspect.getdoc(settings)}\n\n{table}"


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    plain = field.default_factory is None and field.default not in (None, [])
    return f"`{json.dumps(field.default).strip(chr(34))}`" if plain else ""


def _methods() -> str:
    rows = [
        [
            f"`{name}`",
            ", ".join(sorted(method.kinds)),
            ", ".join(
                f"`{key}`" if p.default is p.empty else f"`{key}: {json.dumps(p.default)}`"
                for key, p in method.parameters.items()
            ),
            method.summary,
        ]
        for name, method in all_methods().items()
    ]
    return "## Methods\n\n" + _table(["Name", "Kinds", "Parameters", "Importance"], rows)


def _metrics() -> str:
    rows = [
        [f"`{name}`", ", ".join(sorted(need.value for need in metric.requires)), metric.summary]
        for name, metric in all_metrics().items()
    ]
    return "## Metrics\n\n" + _table(["Name", "Needs", "Value"], rows)


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(' '.join(c.split()) for c in line)} |\n" for line in lines)


if __name__ == "__main__":
    print(manual(), end="")
