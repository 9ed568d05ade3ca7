"""Drawing all figures of a study."""

import itertools

from xai_audit.report.captions import Caption
from xai_audit.report.colours import colours_of
from xai_audit.report.figures import agreement, features, judging
from xai_audit.report.privacy import for_page
from xai_audit.verdict.summary import Summary


def draw_all(summary: Summary) -> list[tuple[Caption, bytes]]:
    """Each as SVG."""
    summary = for_page(summary)
    colours = colours_of(summary.evidence.importances, summary.evidence.controls)
    drawn = [draw(summary, colours) for draw in (*judging.DRAWERS, *agreement.DRAWERS)]
    if summary.evidence.features:
        drawn += [features.importances(summary), features.effects(summary)]
    return [(caption, figure.svg()) for caption, figure in itertools.chain(*drawn)]
