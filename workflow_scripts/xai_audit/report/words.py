"""The verdict in plain words."""

from dataclasses import dataclass

import numpy as np

from xai_audit.core.errors import count, in_prose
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
    answers, unit = summary.verdict.answers, "image" if summary.evidence.maps else "data set"
    return [
        Card(question, *_words(answers[name], unit, summary.verdict.clones))
        if name in answers
        else Card(question, "Not asked", _NOT_ASKED[name], "unasked")
        for name, question in QUESTIONS.items()
    ]


def _words(answer: Answer, unit: str, clones: list[list[str]]) -> tuple[str, str, str]:
    winners, over = answer.winners, count(answer.datasets, unit)
    statuses = [standing.status for standing in answer.standings.values()]
    if answer.best is None:
        return "No method competed", "Controls and empty answers cannot win.", "none"
    if not winners:
        if Status.WORSE in statuses:
            return (
                "Trust none of them",
                f"Over {over}, the best is {answer.best}, and it does not beat chance.",
                "none",
            )
        return (
            "No method beats chance",
            f"Over {over}, none could be told from random orders.",
            "none",
        )
    sentences, one = [], len(winners) == 1
    if answer.chance_tested:
        worst = max(answer.standings[method].p_chance for method in winners)
        times = min(10_000, int(1 / worst))
        odds = f"1 time in {times - times % 10 ** (len(str(times)) - 1):,}"
        sentences.append(
            f"Over {over}, chance does as well as {'it' if one else 'any of them'} at most {odds}."
        )
    elif answer.datasets < FEWEST_DATASETS:
        sentences.append(
            f"With {over}, nothing is tested against chance: that takes {FEWEST_DATASETS}."
        )
    elif np.isnan(answer.chance):
        sentences.append("No random orders were scored, so no method is known to beat chance.")
    else:
        sentences.append(
            "So many random orders are right that no method could be shown to beat chance. Raise "
            "`folds`."
        )
    if not one:
        tied = f"nothing shows {in_prose(winners[1:], 'or')} to differ from it"
        sentences.insert(0, f"{winners[0]} is first by stability and then cost; {tied}.")
    if worse := statuses.count(Status.WORSE):
        sentences.append(f"{count(worse, 'method')} did worse, at 95% confidence.")
    if lucky := statuses.count(Status.CHANCE):
        sentences.append(f"{count(lucky, 'method')} could not be told from chance.")
    ranked = list(answer.standings)
    below = ranked[statuses.index(Status.WORSE) :] if worse else []
    if uneven := [method for method in winners if method in below]:
        sentences.append(f"Only uneven scores keep {in_prose(uneven)} from being ruled out.")
    for first, *rest in (group for group in clones if group[0] in winners):
        sentences.append(
            f"{in_prose(rest)} {'gives' if len(rest) == 1 else 'give'} the same results as {first}."
        )
    named = winners[0] if one else f"{winners[0]}, tied with {count(len(winners) - 1, 'other')}"
    if answer.chance_tested:
        return f"Trust {named}", " ".join(sentences), "sure"
    return f"Unsure: {named} leads" if one else f"Unsure: {named}", " ".join(sentences), "unsure"
