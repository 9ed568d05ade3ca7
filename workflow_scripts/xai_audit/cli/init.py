"""`xai-audit init`: a config for a table, written only once the table has been seen to work."""

import re
from pathlib import Path
from typing import Any

import yaml

from xai_audit import pipeline
from xai_audit.config.files import USUAL_CONFIGS, usual_config
from xai_audit.config.root import read_config
from xai_audit.config.selection import Selection, select
from xai_audit.support.errors import InputError, in_prose
from xai_audit.table.remote.interpreter import interpreters

_OPTIONS = """\
    # ignore: [column]            # columns that are not features
    # categorical: [column]       # numbers that stand for unordered levels
    # id: column                  # names each row in the results
    # group: column               # keeps the rows of one customer or patient on one side of a split
    # time: column                # trains on the past, and explains what came after
    # weight: column              # sample weights
    # folds: 5                    # data sets, between which stability is measured
    # thresholds: {{fidelity: 80}}  # for `xai-audit run --check`
    # The methods that fit. `xai-audit methods` describes these and more.
    # methods: [{methods}]
"""


def init(
    data: str, target: str | None, model: str | None, test: str | None, python: str | None
) -> str:
    if existing := usual_config():
        raise InputError(
            f"There is a {existing} here already. Move it away, or use another folder."
        )
    if target is None and model is None:
        raise InputError("Name the column to predict with --target.")
    name = re.sub(r"[\W_]+", "_", Path(data).name.partition(".")[0]).strip("_")[:60] or "study"
    given = {
        "kind": "table",
        "data": data,
        "test": test,
        "target": target,
        "model": model,
        "python": python,
    }
    config = {"seed": 0, "studies": {name: {k: v for k, v in given.items() if v is not None}}}
    study = read_config(config).studies[name]
    try:
        study.check_files()
        with interpreters():
            prepared = pipeline.prepare(study)
    except InputError as error:
        if not re.search(r"`\w+[`:]", str(error)):
            raise
        # The message names a setting, so there must be a file to put it in.
        _write(config, select(study, study.best_case))
        raise InputError(f"{error} Wrote {USUAL_CONFIGS[0]}, which needs that change.") from error
    _write(config, chosen := select(study, prepared.outline))
    overview = prepared.overview
    facts = (f"{what}: {fact}" for what, fact in overview.facts.items())
    left_out = (
        f"Left out: {in_prose(names)}, which {why}." for why, names in chosen.left_out.items()
    )
    done = f"Wrote {USUAL_CONFIGS[0]}. Next: xai-audit run"
    return "\n".join([*facts, *overview.notes, *overview.warnings, *left_out, "", done])


def _write(config: dict[str, Any], chosen: Selection) -> None:
    opening = "# Run this with `xai-audit run`. Paths are relative to this folder.\n"
    body = yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
    USUAL_CONFIGS[0].write_text(
        opening + body + _OPTIONS.format(methods=", ".join(chosen.methods)), encoding="utf-8"
    )
