"""How often the verdict is right, beside the papers' metrics. Nothing here is timed."""

from collections import Counter

from simulation import KIMS, STEPS, TASKS, one_run

RUNS = 200


def simulation(data):
    checks = ["false winner", "truth wins", "worse excluded", "covered", "a winner is wrong"]
    totals = Counter()
    yield f"\n| Task | Question | {' | '.join(checks)} |\n|{'---|' * (len(checks) + 2)}"
    for task in TASKS:
        counts = Counter()
        for run in range(RUNS):
            counts.update(one_run(task, run))
        totals.update(counts)
        for question in STEPS:
            cells = " | ".join(f"{counts[question, check]:.0f}" for check in checks)
            yield f"| {task} | {question} | {cells} |"
    events = [(question, event) for question in STEPS for event in ("wrong", "abstains")]
    yield f"\n| Choice by | {' | '.join(map(': '.join, events))} |\n|{'---|' * 5}"
    for name in ["verdict", "stability", "consistency", *KIMS]:
        yield f"| {name} | {' | '.join(str(totals[q, f'{name} {e}']) for q, e in events)} |"


BENCHMARKS = [simulation]
