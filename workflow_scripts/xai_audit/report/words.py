"""The verdict in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass

from xai_audit.metrics._trial import REMOVALS
from xai_audit.support.errors import count, in_prose, listing
from xai_audit.verdict.answers import Answer, Status
from xai_audit.verdict.summary import Summary, Verdict

USES = {
    "rows": "To explain one prediction",
    "model": "To describe the model overall",
    "task": "To choose features",
}
MOST_NAMED = 3
MANY_ROWS = 20_000
_REMOVED = dict(zip(REMOVALS, ("set to a fixed value", "taken from other rows"), strict=True))


@dataclass(frozen=True)
class Card:
    name: str
    use: str
    headline: str
    how_sure: str
    mood: str
    """sure, unsure or none."""
    others: str
    """What else there is to say of its rivals."""


def cards(summary: Summary) -> list[Card]:
    """For the questions that were asked."""
    verdict, maps = summary.verdict, summary.evidence.maps
    unit, missing = maps.unit if maps else "row", {miss.method for miss in summary.misses}

    def card(name: str, answer: Answer) -> Card:
        headline, mood, *sentences = _words(name, answer, verdict, unit)
        others = list(_others(name, answer, unit))
        if mood != "sure":
            sentences, others = [*sentences, *others], []
        if mood != "none" and (first := answer.recommended or answer.leader) in missing:
            leads = f"{first} is best" if mood == "sure" else headline
            headline, mood = f"{leads}, but misses your threshold", "unsure"
        return Card(name, USES[name], headline, " ".join(sentences), mood, " ".join(others))

    return [card(*asked) for asked in verdict.answers.items() if not maps or asked[0] == "rows"]


def alarm(summary: Summary) -> str:
    """What belongs in the headline because the user has asked for it and not got it."""
    if missing := list(dict.fromkeys(miss.method for miss in summary.misses)):
        return f"{_some(missing)} {'misses' if len(missing) == 1 else 'miss'} your thresholds."
    return "A method that you require does not win." * bool(summary.required and summary.failures)


def shortfalls(summary: Summary) -> list[str]:
    return summary.failures if summary.required else [miss.advice for miss in summary.misses]


def in_brief(summary: Summary) -> list[str]:
    """A line per question, after any alarm."""
    lines = [f"{card.use}: {card.headline}. {card.how_sure}" for card in cards(summary)]
    return [*filter(None, [alarm(summary)]), *lines]


def _some(names: list[str]) -> str:
    return in_prose(names) if len(names) <= MOST_NAMED else listing(names, MOST_NAMED - 1)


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
    else:
        won = answer.recommended is not None
        yield from (f"Trust {first}", "sure") if won else (f"Not settled: {first} leads", "unsure")
        if won:
            yield _figure(name, answer, first)
            within = f"within {answer.margin:g} points of every rival"
            yield f"On {over}, it was shown to beat chance and to be {within}."
        else:
            yield f"On {over}, no method could be shown to be among the best."
            yield from [_figure(name, answer, first)] * (answer.gains.leader != first)
        yield from _about(name, answer, verdict, first, unit)
        # One method that serves several uses should not hide among "2 more".
        elsewhere = {other.recommended for other in verdict.answers.values()}
        if others := sorted(answer.winners[1:], key=lambda method: method not in elsewhere):
            who = "" if others == [answer.cheapest] else f"{answer.cheapest} "
            cheaper = f", and {who}costs least" if answer.cheapest != first else ""
            yield f"{_some(others)} {'is' if len(others) == 1 else 'are'} as good{cheaper}."


def _figure(name: str, answer: Answer, first: str) -> str:
    if answer.gains.leader == first:
        return "Nothing that was tried did better, so it counts as 100%."
    found = answer.standings[first].estimate
    between = f" ({found.low:z.0f} to {found.high:z.0f})" if found.low == found.low else ""
    figure = f"{found.value:z.0f}%"
    return (
        f"It scores {figure}{between}." if name == "task" else f"It is {figure} faithful{between}."
    )


def _about(name: str, answer: Answer, verdict: Verdict, first: str, unit: str) -> Iterator[str]:
    own = answer.standings[first]
    if caveat := verdict.caveats.get(first):
        yield f"Note that it {'is ' * (not caveat.startswith('explains'))}{caveat}."
    for _, *rest in (group for group in verdict.clones[name] if group[0] == first):
        yield f"{_some(rest)} {'gives' if len(rest) == 1 else 'give'} the same results."
    removed = ("left out", "masked or replaced") if unit == "text" else _REMOVED.values()
    for way, words in enumerate(removed if len(own.by_removal) > 1 else ()):
        values = {rival: answer.standings[rival].by_removal[way] for rival in answer.rivals}
        ahead = max(values, key=values.__getitem__)
        if (lead := values[ahead] - values[first]) > answer.margin:
            yield (
                f"That depends on how features are removed: when they are {words}, {ahead} is "
                f"{lead:.0f} points ahead."
            )


def _others(name: str, answer: Answer, unit: str) -> Iterator[str]:
    if answer.beats_chance and (worse := len(answer.having(Status.WORSE))):
        yield f"{count(worse, 'method')} did worse."
    if not (answer.has_scale and (open_ := answer.undecided)):
        return
    who = f"{in_prose(open_)} is" if len(open_) == 1 else f"{count(len(open_), 'method')} are"
    if name == "task":
        few = ", and the data has too few rows to settle it" * (answer.gains.rows < MANY_ROWS)
        yield f"{who} undecided: retraining is noisy{few}."
    elif answer.more_rows > 0:
        yield f"{who} undecided, and about {answer.more_rows:,.0f} more {unit}s would settle that."
    elif answer.beats_chance:
        yield f"{who} undecided, and too close to the margin for more {unit}s to help."
