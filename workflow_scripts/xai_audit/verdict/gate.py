"""Why `--check` fails."""

from collections.abc import Iterator, Mapping, Sequence

from xai_audit.verdict.answers import Answer, Status
from xai_audit.verdict.thresholds import Miss


def failures(
    answers: Mapping[str, Answer],
    clones: Mapping[str, list[list[str]]],
    required: Sequence[str],
    misses: Sequence[Miss],
) -> Iterator[str]:
    """A required method is held to the first question that it competes in."""
    for question, answer in {} if required else answers.items():
        if not answer.beats_chance and (answer.has_scale or not answer.leader):
            yield f"No method beats chance on the {question} question."
    for method in required:
        entered = (
            question
            for question, answer in answers.items()
            if method in answer.standings and answer.standings[method].status != Status.OTHER_MODEL
        )
        if (first := next(entered, None)) is None:
            yield f"{method} is required, but competes on no question."
            continue
        answer = answers[first]
        own = answer.standings[next((g[0] for g in clones[first] if method in g), method)]
        if own.status != Status.WINNER:
            value = own.estimate.value
            at = f", at {value:z.0f}%" if value == value else ""
            more = f" About {own.more_rows:,.0f} more rows would settle it." * (own.more_rows > 0)
            yield f"{method} is not a winner on the {first} question ({own.status}{at}).{more}"
    yield from (miss.advice for miss in misses)
