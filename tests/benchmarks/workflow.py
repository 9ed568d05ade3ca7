"""What the workflow itself costs: start-up, planning, and the overhead of a job."""

import json
import subprocess

import papers
from benchmarks.runs import COMMANDS, SNAKEMAKE, XAI_AUDIT, new_folder
from benchmarks.timing import CORES, Comparison, by_turns
from projects import ROOT, jobs

BARE = """
rule all:
    input: expand("last/{{n}}", n=range({chains}))
for source, made in [([], "first"), ("first/{{n}}", "second"), ("second/{{n}}", "last")]:
    rule:
        name: made
        input: source
        output: made + "/{{n}}"
        shell: "touch {{output}}"
"""


def call(folder, *command):
    return subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ).stdout


def ranker_of(subsets):
    folder = new_folder()
    given = (
        r | {"categories": [f"s{n % subsets}"]} for n, r in enumerate(papers.records(10 * subsets))
    )
    papers.write_records(folder / "papers.jsonl", given)
    (folder / "m.py").write_text("def score(query, papers): return [len(str(p)) for p in papers]")
    study = {
        "kind": "ranking",
        "data": "papers.jsonl",
        "model": "m.py:score",
        "metrics": ["stability"],
    }
    study |= {
        "queries": {f"s{n}": "q" for n in range(subsets)},
        "methods": ["permutation", "random"],
    }
    (folder / "config.yaml").write_text(json.dumps({"studies": {"s": study}}))
    return folder


def many_datasets(data):
    for subsets in (38, 380):
        ours = ranker_of(subsets)
        bare = new_folder()
        (bare / "Snakefile").write_text(BARE.format(chains=subsets + 2))
        snakemake = [
            SNAKEMAKE,
            f"-c{CORES}",
            "--scheduler",
            "greedy",
        ]

        def both(*options, rounds=3, ours=ours, bare=bare, snakemake=snakemake):
            sides = (
                lambda: call(bare, *snakemake, *options),
                lambda: call(ours, XAI_AUDIT, "run", *options),
            )
            return by_turns(*sides, rounds=rounds)

        (theirs, _), (seconds, _) = both("--dry-run")
        yield Comparison(f"Planning {subsets} data sets", "bare Snakemake", theirs, seconds)
        _, (seconds, printed) = both(rounds=1)
        count = jobs(printed).total()
        yield f"| Their {count:,} jobs | | | {seconds:.0f} s | | {seconds / count:.2f} s a job |"
        (theirs, _), (seconds, printed) = both()
        yield Comparison(
            f"A no-op rerun of {subsets} data sets",
            "bare Snakemake",
            theirs,
            seconds,
            f"{jobs(printed).total()} jobs",
        )


def start_up(data):
    folder = new_folder()
    (folder / "config.yaml").write_text((ROOT / "config" / "config.yaml").read_text())
    (folder / "wrong.yaml").write_text("studies: {s: {dat: x}}")
    call(folder, XAI_AUDIT, "run")
    for words in ("--help", "run wrong.yaml", "run --dry-run", "run"):
        ((seconds, _),) = by_turns(lambda words=words: call(folder, XAI_AUDIT, *words.split()))
        yield f"| `xai-audit {words}` | | | {seconds:.2f} s | | |"
    (bare := new_folder()).joinpath("Snakefile").write_text(BARE.format(chains=1))
    (theirs, _), (seconds, _) = by_turns(
        lambda: call(bare, SNAKEMAKE, "--dry-run"),
        lambda: call(folder, *COMMANDS["snakemake"], "--dry-run"),
    )
    yield Comparison("`snakemake --dry-run`", "a bare Snakefile", theirs, seconds)


BENCHMARKS = {"many_datasets": many_datasets, "start_up": start_up}
