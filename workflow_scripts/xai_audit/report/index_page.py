"""What joins the studies: index.html and standings.csv."""

from collections import defaultdict
from collections.abc import Iterable

from xai_audit.report.pages import render
from xai_audit.report.tables import summary_tables
from xai_audit.report.words import USES, alarm, cards
from xai_audit.support.files import Table
from xai_audit.verdict.summary import Summary


def index_files(kinds: dict[str, str], summaries: Iterable[Summary]) -> tuple[str, Table]:
    studies, lines = [], []
    cells = {question: defaultdict[str, dict[str, object]](dict) for question in USES}
    for (name, kind), summary in zip(kinds.items(), summaries, strict=True):
        asked, standings = cards(summary), summary_tables(summary)["standings.csv"]
        studies.append((name, kind, summary.overview.facts, asked, alarm(summary)))
        for line in standings.rows:
            lines.append((name, *line))
            cell = dict(zip(standings.header, line, strict=True))
            if any(card.name == cell["question"] for card in asked):
                cells[cell["question"]][cell["method"]][name] = cell
    compared = [name for name, _, _, asked, _ in studies if asked]
    page = render("index.html", studies=studies, compared=compared, cells=cells, uses=USES)
    return page, Table(["study", *standings.header], lines)
