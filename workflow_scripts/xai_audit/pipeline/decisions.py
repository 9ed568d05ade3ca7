"""The stages that explain further rows: those of small subgroups, and all for their reasons."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from xai_audit.common.options import (
    ExplainOptions,
    JudgeOptions,
)
from xai_audit.common.results import (
    Judged,
    Listed,
    Reasons,
    RowScores,
    Subgroup,
)
from xai_audit.common.stages import Shard
from xai_audit.core.attribution import Attribution
from xai_audit.core.masker import Masker
from xai_audit.core.split import Rows, Split
from xai_audit.methods.base import MethodChoice
from xai_audit.metrics import _reasons
from xai_audit.metrics._judging import Judge
from xai_audit.pipeline.explaining import signed_values
from xai_audit.pipeline.judging import by_split_of
from xai_audit.pipeline.shards import masker_of
from xai_audit.support.arrays import Array
from xai_audit.support.errors import UnmatchedRowsError
from xai_audit.support.seeds import stream

# Each level is judged on this many rows if it has them, and on fewer if the levels are many.
LEVEL_ROWS, FEWEST_LEVEL_ROWS, SUBGROUP_ROWS = 200, 50, 2000
REPEATED_ROWS = 300
LISTED_ROWS = 50_000


def subgroups(
    shard: Shard,
    choices: Mapping[str, MethodChoice],
    attributions: Sequence[Attribution],
    judged: Sequence[Judged | RowScores],
    options: tuple[ExplainOptions, JudgeOptions],
    threads: int = 1,
) -> list[Subgroup]:
    """The judged rows by their levels. A level that has too few gets more of the held-out rows."""
    explaining, judging = options
    by_split, found = by_split_of(attributions, judging), []
    parts = [part for part in judged if isinstance(part, RowScores) and part.name == "rows"]
    for part in parts:
        split, said = shard.split(part.split), by_split[part.split]
        columns, rows = split.schema.subgroups, split.held_out
        assert rows.levels is not None
        done = split.draw_order(judging.seed)[: len(part.ids)]
        rest = stream(judging.seed, "subgroups", split.name).permutation(len(rows))
        rest = rest[~np.isin(rest, done)]
        wanted = np.clip(
            SUBGROUP_ROWS / sum(map(len, columns.values())), FEWEST_LEVEL_ROWS, LEVEL_ROWS
        )
        more = {}
        for codes, (column, levels) in zip(rows.levels.T, columns.items(), strict=True):
            for code, level in enumerate(levels):
                found.append(Subgroup(column, level, part.take(codes[done] == code)))
                lacking = int(np.ceil(wanted / len(parts))) - len(found[-1].gains.ids)
                more[column, level] = rest[codes[rest] == code][: max(0, lacking)]
        if not len(added := np.unique(np.concatenate(list(more.values())))):
            continue
        runs = [
            a
            for a in said
            if a.signed_rows is not None and not choices[a.method].method.train_second_model
        ]
        # A file that holds only the explained rows leaves the levels at those.
        with suppress(UnmatchedRowsError):
            values = signed_values(shard, runs, choices, rows.take(added), explaining, threads)
            masker = masker_of(
                shard.explaining(split.name, rows.take(added)), split.name, judging, threads
            )
            controls = [one.method for one in said if one.control]
            (gains,) = Judge(masker, judging, threads).of_values(
                masker.split.explain, values, controls
            )
            assert isinstance(gains, RowScores)
            found += [Subgroup(*key, gains.take(np.isin(added, own))) for key, own in more.items()]
    return [one for one in found if len(one.gains.ids)]


def reasons(
    shard: Shard,
    method: str | None,
    choices: Mapping[str, MethodChoice],
    attributions: Sequence[Attribution],
    options: tuple[ExplainOptions, JudgeOptions],
    threads: int = 1,
) -> Reasons:
    """For every row if the budget allows, and else for those that the method has explained."""
    if method is None:
        return Reasons()
    explaining, judging = options
    by_split, choice = by_split_of(attributions, judging), choices[method]
    said = {name: {one.method: one for one in some} for name, some in by_split.items()}

    def effects_on(name: str, rows: Rows, values: Array) -> tuple[Masker, Array, Array]:
        masker = masker_of(shard.explaining(name, rows), name, judging, threads)
        return masker, *_reasons.toward_the_class(masker, values)

    def explained(name: str, rows: Rows, seed: int) -> Array:
        how = replace(explaining, seed=seed), threads
        return signed_values(shard, [said[name][method]], choices, rows, *how)[method]

    def first_reasons(name: str, rows: Rows, values: Array) -> Array:
        return _reasons.first_reasons(effects_on(name, rows, values[: len(rows)])[1])

    def listed(name: str, rows: Rows, label: str, values: Array) -> Listed:
        rows = rows.take(np.arange(min(len(rows), len(values), LISTED_ROWS // len(shard.names))))
        masker = masker_of(shard.explaining(name, rows), name, judging, threads)
        return _reasons.listed_with_cells(masker, schema, rows, label, values[: len(rows)])

    schema, shown = shard.split(shard.names[0]).schema, []
    lines, sizes, differs = [], np.zeros(2, int), defaultdict[str, list[bool]](list)
    for name, following in zip(shard.names, np.roll(shard.names, -1).tolist(), strict=True):
        split, own = shard.split(name), said[name][method]
        signed = {
            m: found for m, one in said[name].items() if (found := one.signed_rows) is not None
        }
        rows = sample = split.explain.take(split.draw_order(judging.seed)[: len(signed[method])])
        values, every = signed[method], _given_rows(shard, split)
        judge = Judge(masker_of(shard, name, judging, threads), judging)
        cost = _reasons.cost_of_checking(judge.masker.width, judge.draws)
        cost += 0 if choice.method.given else int(own.cost)
        affordable = len(every) * cost * judge.masker.model.cost <= 2 * explaining.budget
        if len(every) > len(rows) and (affordable or explaining.explain_rows == "all"):
            with suppress(UnmatchedRowsError):
                values, rows = explained(name, every, explaining.seed), every
        masker, effects, classes = effects_on(name, rows, values)
        faithful = _reasons.borne_out(masker, effects, classes, judge.draws, threads)
        lines.append(_reasons.reason_lines(split.schema, rows, effects, classes, faithful))
        drawn = split.explain.take(split.draw_order(judging.seed))
        shown += [listed(name, drawn, label, some) for label, some in signed.items()]
        shown.append(replace(listed(name, rows, method, values), faithful=faithful))
        sizes += len(rows), len(every)
        # What a comparison of two audits must put down to noise.
        few = sample.take(
            np.arange(min(-(-REPEATED_ROWS // len(shard.names)), *map(len, signed.values())))
        )
        first = first_reasons(name, few, signed[method])
        for other, theirs in signed.items():
            differs[other] += (first_reasons(name, few, theirs) != first).tolist()
        if not choice.method.given:
            again = explained(following, few, explaining.seed + 1)
            differs[""] += (first_reasons(following, few, again) != first).tolist()
    columns = {key: np.concatenate([some[key] for some in lines]) for key in lines[0]}
    order = np.lexsort((columns["rank"], columns["row"]))
    borne_out, repeated = columns["faithful"][columns["rank"] == 1], differs.pop("", [])
    return Reasons(
        method,
        {key: column[order] for key, column in columns.items()},
        int(sizes[0]),
        int(sizes[1]),
        bool(split.names and split.names.column),
        float(borne_out.mean()) if len(borne_out) else 0,
        (sum(repeated), len(repeated)),
        {other: float(np.mean(some)) for other, some in differs.items()},
        shown,
    )


def _given_rows(shard: Shard, split: Split) -> Rows:
    """A model that came trained also explains the rows that no data set holds out, unless they
    were given only for training."""
    names = split.names
    if not (
        shard.given and names and names.first_test_row is None and split.name == shard.names[0]
    ):
        return split.held_out
    return split.held_out + split.train.take(~np.isin(split.train.ids, names.held_out))
