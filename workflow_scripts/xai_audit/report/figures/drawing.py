"""Drawing all figures of a study."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import matplotlib

from xai_audit.core.results import Finding
from xai_audit.report.captions import Caption
from xai_audit.report.colours import colours_of
from xai_audit.report.figures import agreement, charts, features, judging
from xai_audit.report.privacy import for_page
from xai_audit.verdict.summary import Summary


def draw_all(summary: Summary, findings: Sequence[Finding], folder: Path) -> list[Caption]:
    summary, findings = for_page(summary, findings)
    captions = []
    colours = colours_of(summary.evidence.importances, summary.evidence.controls)
    with matplotlib.rc_context(charts.STYLE):
        drawers = (*judging.DRAWERS, *agreement.DRAWERS)
        drawn = [draw(summary, colours) for draw in drawers]
        if summary.evidence.features:
            drawn += [features.importances(summary), features.effects(summary, findings)]
        for caption, figure in itertools.chain(*drawn):
            charts.write(figure, folder / f"{caption.name}.svg")
            captions.append(caption)
    return captions
