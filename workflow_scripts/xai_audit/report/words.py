"""The verdict in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass

from xai_audit.metrics._trial import REMOVALS
from xai_audit.support.errors import count, in_prose
from xai_audit.verdict.answers import Answer, Status
from xai_audit.verdict.summary import Summary, Verdict

QUESTIONS = {
    "rows": "Why this prediction?",
    "model": "What does this model use?",
    "task": "What does the task need?",
}
_NOT_ASKED = {
    "rows": "It takes a method with signed values per row, and the metric row_fidelity.",
    "model": "It takes the model itself, and the metric fidelity.",
    "task": "It takes a model that can be retrained, and the metric cumulative_auc.",
}
_REMOVED = dict(zip(REMOVALS, ("set to a fixed value", "taken from other rows"), strict=True))


@dataclass(frozen=True)
class Card:
    name: str
    question: str
    headline: str
    how_sure: str
    mood: str
    """sure, unsure, none or unasked."""


def cards(summary: Summary) -> list[Card]:
    verdict, maps = summary.verdict, summary.evidence.maps

    def card(name: str) -> Card:
        if (answer := verdict.answers.get(name)) is None:
            return Card(name, QUESTIONS[name], "Not asked", _NOT_ASKED[name], "unasked")
        headline, mood, *sentences = _words(name, answer, verdict, maps.unit if maps else "row")
        return Card(name, QUESTIONS[name], headline, " ".join(sentences), mood)

    return list(map(card, ["rows"] if maps else QUESTIONS))


def _words(name: str, answer: Answer, verdict: Verdict, unit: str) -> Iterator[str]:
    """The headline, the mood, and then sentences."""
    over, first = count(answer.gains.rows, unit), answer.recommended or answer.leader
    if not answer.rivals:
        yield from ("No method competed", "none", "Controls and empty answers cannot win.")
    elif first is None:
        yield from ("No order beats chance", "none")
        yield f"On {over}, even the best order that was found is no better than a random one."
    elif not answer.has_scale:
        yield from (f"Not settled: {first} leads", "unsure")
        yield "Without random orders there is no scale, so no method can be shown to be good."
    elif not answer.beats_chance:
        yield from ("No method beats chance", "none")
        yield f"On {over}, none could be told from a random order."
        yield from _to_settle(name, answer, unit)
    else:
        won = answer.recommended is not None
        yield from (f"Trust {first}", "sure") if won else (f"Not settled: {first} leads", "unsure")
        yield from _of_the_first(name, answer, verdict, first, over, unit)
        if others := answer.winners[1:]:
            cheaper = f", and {answer.cheapest} costs least" if answer.cheapest != first else ""
            verb = "is" if len(others) == 1 else "are"
            yield f"{in_prose(others)} {verb} within {answer.margin:g} points of the best{cheaper}."
        if worse := len(answer.having(Status.WORSE)):
            yield f"{count(worse, 'method')} did worse."
        yield from _to_settle(name, answer, unit)


def _of_the_first(
    name: str, answer: Answer, verdict: Verdict, first: str, over: str, unit: str
) -> Iterator[str]:
    own = answer.standings[first]
    if answer.gains.leader == first:
        yield f"On {over}, no order that was tried did better, so it stands for 100%."
    else:
        found = own.estimate
        between = f" ({found.low:z.0f} to {found.high:z.0f})" if found.low == found.low else ""
        best = answer.gains.leader or "the best order found"
        yield f"On {over} it scores {found.value:z.0f}%{between}, where chance is 0 and {best} 100."
    if caveat := verdict.caveats.get(first):
        yield f"Note that it {'is ' * (not caveat.startswith('explains'))}{caveat}."
    for _, *rest in (group for group in verdict.clones[name] if group[0] == first):
        yield f"{in_prose(rest)} {'gives' if len(rest) == 1 else 'give'} the same results."
    removed = ("left out", "masked or replaced") if unit == "text" else _REMOVED.values()
    for way, words in enumerate(removed if len(own.by_removal) > 1 else ()):
        values = {rival: answer.standings[rival].by_removal[way] for rival in answer.rivals}
        ahead = max(values, key=values.__getitem__)
        if (lead := values[ahead] - values[first]) > answer.margin:
            yield (
                f"That depends on how features are removed: when they are {words}, {ahead} is "
                f"{lead:.0f} points ahead."
            )


def _to_settle(name: str, answer: Answer, unit: str) -> Iterator[str]:
    if not (open_ := answer.undecided):
        return
    who = f"{in_prose(open_)} is" if len(open_) == 1 else f"{count(len(open_), 'method')} are"
    if name == "task":
        yield f"{who} undecided: retraining is noisy, and the table is too small to settle it."
    elif answer.more_rows > 0:
        yield f"{who} undecided, and about {answer.more_rows:,.0f} more {unit}s would settle that."
    elif answer.beats_chance:
        yield f"{who} undecided, and too close to the margin for more {unit}s to help."
