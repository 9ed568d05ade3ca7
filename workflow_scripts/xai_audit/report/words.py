"""The verdict in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xai_audit.support.errors import count, in_prose
from xai_audit.verdict.answers import FEWEST_DATASETS, Answer, Status
from xai_audit.verdict.summary import Summary

QUESTIONS = {"model": "What does this model use?", "task": "What does the task need?"}
_NOT_ASKED = {
    "model": "It takes the model itself, and the metric deletion_auc or insertion_auc.",
    "task": "It takes a model that can be retrained, and the metric cumulative_auc.",
}


@dataclass(frozen=True)
class Card:
    question: str
    headline: str
    how_sure: str
    mood: str
    """sure, unsure, none or unasked."""


def cards(summary: Summary) -> list[Card]:
    def card(name: str, question: str) -> Card:
        if (answer := summary.verdict.answers.get(name)) is None:
            return Card(question, "Not asked", _NOT_ASKED[name], "unasked")
        return Card(question, *_words(answer, summary.evidence.unit, summary.verdict.clones))

    return [card(name, question) for name, question in QUESTIONS.items()]


def _words(answer: Answer, unit: str, clones: list[list[str]]) -> tuple[str, str, str]:
    winners = answer.winners
    over = count(answer.splits, unit)
    statuses = [standing.status for standing in answer.standings.values()]
    if answer.best is None:
        return "No method competed", "Controls and empty answers cannot win.", "none"
    if not winners and Status.WORSE in statuses:
        why = f"Over {over}, the best is {answer.best}, and it does not beat chance."
        return "Trust none of them", why, "none"
    if not winners:
        return (
            "No method beats chance",
            f"Over {over}, none could be told from random orders.",
            "none",
        )
    first, *tied = winners
    sentences = [_against_chance(answer, over), *_of_the_rest(answer, clones)]
    if tied:
        others = f"nothing shows {in_prose(tied, 'or')} to differ from it"
        sentences.insert(0, f"{first} is first by stability and then cost; {others}.")
    named = f"{first}, tied with {count(len(tied), 'other')}" if tied else first
    if answer.chance_tested:
        return f"Trust {named}", " ".join(sentences), "sure"
    return f"Unsure: {named}" if tied else f"Unsure: {named} leads", " ".join(sentences), "unsure"


def _against_chance(answer: Answer, over: str) -> str:
    if answer.chance_tested:
        worst = max(answer.standings[method].p_chance for method in answer.winners)
        times = min(10_000, int(1 / worst))
        times -= times % 10 ** (len(str(times)) - 1)
        whom = "it" if len(answer.winners) == 1 else "any of them"
        return f"Over {over}, chance does as well as {whom} at most 1 time in {times:,}."
    if answer.splits < FEWEST_DATASETS:
        return f"With {over}, nothing is tested against chance: that takes {FEWEST_DATASETS}."
    if np.isnan(answer.chance):
        return "No random orders were scored, so no method is known to beat chance."
    return (
        "So many random orders are right that no method could be shown to beat chance. "
        "Raise `folds`."
    )


def _of_the_rest(answer: Answer, clones: list[list[str]]) -> Iterator[str]:
    statuses = [standing.status for standing in answer.standings.values()]
    if worse := statuses.count(Status.WORSE):
        yield f"{count(worse, 'method')} did worse, at 95% confidence."
    if lucky := statuses.count(Status.CHANCE):
        yield f"{count(lucky, 'method')} could not be told from chance."
    below = list(answer.standings)[statuses.index(Status.WORSE) :] if worse else []
    if uneven := [method for method in answer.winners if method in below]:
        yield f"Only uneven scores keep {in_prose(uneven)} from being ruled out."
    for first, *rest in (group for group in clones if group[0] in answer.winners):
        verb = "gives" if len(rest) == 1 else "give"
        yield f"{in_prose(rest)} {verb} the same results as {first}."
