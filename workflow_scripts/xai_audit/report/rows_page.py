"""rows.html, which holds the user's texts with each method's values on their words."""

from collections.abc import Iterator

import numpy as np

from xai_audit.core.attribution import Attribution, Seen
from xai_audit.report.pages import render
from xai_audit.report.ranked_rows import ranked_rows
from xai_audit.verdict.summary import Summary

SHADES = 5
MOST_WORDS = 200_000


def rows_page(title: str, summary: Summary) -> str:
    rows = ranked_rows(summary)
    sizes = np.cumsum([len(row.seen.words) * len(row.by_method) for row in rows])
    shown = rows[: max(1, int(np.searchsorted(sizes, MOST_WORDS)))]
    context = {"summary": summary, "rows": shown, "total": len(rows), "shaded": _shaded}
    return render("rows.html", title=title, **context)


def _shaded(seen: Seen, attribution: Attribution) -> Iterator[tuple[str, str, int]]:
    """Each word with the space before it, and its value on a scale from -5 to 5."""
    assert seen.spans is not None
    values, end = attribution.explanation.importance, 0
    shades = np.round(SHADES * values / (np.abs(values).max() or 1)).astype(int)
    for (start, stop), shade in zip(seen.spans.tolist(), shades.tolist(), strict=True):
        yield seen.text[end:start], seen.text[start:stop], shade
        end = stop
