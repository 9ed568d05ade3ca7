"""`xai-audit init`: a config for a table, written only once the table has been seen to work."""

import re
from pathlib import Path
from typing import Any

import yaml

from xai_audit.config.files import USUAL_CONFIGS, usual_config
from xai_audit.config.sources import path_of
from xai_audit.core.errors import InputError, in_prose
from xai_audit.core.results import Overview
from xai_audit.data.header import Dialect
from xai_audit.data.recipe import TableRecipe
from xai_audit.data.table import prepare_table, read_table
from xai_audit.models.given.loading import load_predictor
from xai_audit.plan.table import TablePlan
from xai_audit.plan.workflow import Plan

_OPTIONS = """\
    # ignore: [column]            # columns that are not features
    # categorical: [column]       # numbers that stand for unordered levels
    # group: column               # keeps the rows of one customer or patient on one side of a split
    # time: column                # trains on the past, and explains what came after
    # weight: column              # sample weights
    # folds: 5                    # data sets; with fewer, nothing is tested against chance
    # thresholds: {{stability: 0.2}}  # for `xai-audit run --check`
    # The methods that fit. `xai-audit methods` describes these and more.
    # methods: [{methods}]
"""


def init(data: str, target: str | None, model: str | None, test: str | None) -> str:
    if existing := usual_config():
        raise InputError(
            f"There is a {existing} here already. Move it away, or use another folder."
        )
    if target is None and model is None:
        raise InputError("Name the column to predict with --target.")
    name = re.sub(r"[\W_]+", "_", Path(data).name.partition(".")[0]).strip("_")[:60] or "study"
    given = {"kind": "table", "data": data, "test": test, "target": target, "model": model}
    config = {"seed": 0, "studies": {name: {k: v for k, v in given.items() if v is not None}}}
    study = Plan(config).studies[name]
    assert isinstance(study, TablePlan)
    try:
        overview = _overview(study)
    except InputError as error:
        if not re.search(r"`\w+[`:]", str(error)):
            raise
        # The message names a setting, so there must be a file to put it in.
        _write(config, study)
        raise InputError(f"{error}\nWrote {USUAL_CONFIGS[0]}, which needs that change.") from error
    _write(config, study)
    facts = (f"{what}: {fact}" for what, fact in (overview.facts | study.model_facts).items())
    left_out = (
        f"Left out: {in_prose(names)}, which {why}." for why, names in study.left_out.items()
    )
    done = f"Wrote {USUAL_CONFIGS[0]}. Next: xai-audit run"
    return "\n".join([*facts, *overview.notes, *overview.doubts, *left_out, "", done])


def _overview(study: TablePlan) -> Overview:
    study.check()
    paths = list(map(path_of, study.sources))
    source = study.study.model_source
    model = load_predictor(**source) if source else None
    recipe = TableRecipe(**study.study.recipe)
    frame = read_table(paths, Dialect(**study.study.dialect), recipe, study.study.card)
    return prepare_table(frame, recipe, model)[1]


def _write(config: dict[str, Any], study: TablePlan) -> None:
    opening = "# Run this with `xai-audit run`. Paths are relative to this folder.\n"
    body = yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
    USUAL_CONFIGS[0].write_text(
        opening + body + _OPTIONS.format(methods=", ".join(study.methods)), encoding="utf-8"
    )
