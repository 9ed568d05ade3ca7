"""`xai-audit init`: a config for a table or texts, written once they have been seen to work."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from xai_audit import pipeline
from xai_audit.config.files import USUAL_CONFIGS, usual_config
from xai_audit.config.root import read_config
from xai_audit.config.selection import Selection, select
from xai_audit.readers.cells import read_cells
from xai_audit.readers.header import Dialect, text_columns
from xai_audit.settings.sources import local_path
from xai_audit.support.errors import InputError, in_prose
from xai_audit.table.remote.interpreter import interpreters
from xai_audit.text.words.splitting import words_in
from xai_audit.workflow.fetching import fetch_all

FEWEST_WORDS = 2.5
_OPTIONS = """\
    # ignore: [column]            # columns that are not features
    # categorical: [column]       # numbers that stand for unordered levels
    # id: column                  # names each row in the results
    # group: column               # keeps the rows of one customer or patient on one side of a split
    # time: column                # trains on the past, and explains what came after
    # weight: column              # sample weights
    # folds: 5                    # data sets, between which stability is measured
"""
_TEXT_OPTIONS = """\
    # explain_rows: 200           # texts to explain; by default as many as the budget allows
    # rationales: column          # the words that people have marked
"""
_LAST_OPTIONS = """\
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
    if not (test or python) and (text := _text_settings(data, target, model)) is not None:
        given |= text
    config = {"seed": 0, "studies": {name: {k: v for k, v in given.items() if v is not None}}}
    study = read_config(config).studies[name]
    try:
        study.check_files()
        if study.kind == "text":
            for extra in study.extras:
                extra.check()
            fetch_all(study)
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


def _text_settings(data: str, target: str | None, model: str | None) -> dict[str, str] | None:
    """A transformer shows that the table holds texts. So does any model, if there is one column."""
    if model is None or not (path := local_path(data)).is_file():
        return None
    on_the_hub = "/" in model and not re.search(r"\.(py:\w+|[a-z]\w{1,6})$", model)
    is_a_transformer = on_the_hub or (local_path(model) / "config.json").exists()
    try:
        columns = text_columns(path, [target], [], None)
        if not (is_a_transformer or len(columns) == 1):
            return None
        cells = read_cells(path, Dialect(), [], verbatim=columns, only_named=True).head(500)
    except InputError:
        return {"kind": "text"} if is_a_transformer else None
    sizes = {name: [len(words_in(text)) for text in cells[name].dropna()] for name in columns}
    prose = [name for name, own in sizes.items() if own and np.mean(own) > FEWEST_WORDS]
    if not (prose or is_a_transformer):
        return None
    return {"kind": "text"} | ({"text": prose[0]} if len(prose) == 1 < len(columns) else {})


def _write(config: dict[str, Any], chosen: Selection) -> None:
    opening = "# Run this with `xai-audit run`. Paths are relative to this folder.\n"
    body = yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
    (study,) = config["studies"].values()
    options = _TEXT_OPTIONS if study["kind"] == "text" else _OPTIONS
    options += _LAST_OPTIONS.format(methods=", ".join(chosen.methods))
    USUAL_CONFIGS[0].write_text(opening + body + options, encoding="utf-8")
