"""Going through a shard's data sets."""

from collections.abc import Callable, Sequence

from xai_audit.common.groups import grouped
from xai_audit.common.options import (
    AskingOptions,
)
from xai_audit.common.stages import Shard
from xai_audit.core.attribution import Seen
from xai_audit.core.masker import Masker
from xai_audit.support.memo import Memo
from xai_audit.support.parallel import thread_map


def masker_of(
    shard: Shard,
    name: str,
    options: AskingOptions,
    threads: int,
    memo: Memo | None = None,
    by_column: bool = False,
    before: Seen | None = None,
) -> Masker:
    """Unless `by_column`, each of the user's groups of columns is one feature."""
    split, model = shard.split(name), shard.models[name]
    model.threads = threads
    seen = (split, model) if by_column else grouped(split, model)
    return shard.masker(
        *seen, options.seed, Memo() if memo is None else memo, options.toward, before
    )


def for_each[T](
    shard: Shard, work: Callable[[str, int], list[T]], names: Sequence[str], threads: int
) -> list[T]:
    """Images and texts by word go side by side. Other data sets go in turn, each with all the
    threads, since a user's method need not be safe on several."""
    if shard.masker.has_one_row:
        found = thread_map(lambda name: work(name, 1), names, threads, "rows")
    else:
        found = thread_map(lambda name: work(name, threads), names, 1, "data sets")
    return [one for some in found for one in some]
