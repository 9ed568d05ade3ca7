"""Made-up papers whose titles and abstracts follow their category."""

import json

import numpy as np

QUERIES = {"cs.FL": "automata theory", "cs.RO": "Robots", "cs.DB": "query planning"}
FILLER = ["study", "method", "result", "system", "model", "data", "fast", "simple", "new", "proof"]


def records(size, seed=0, queries=QUERIES):
    rng = np.random.default_rng(seed)

    def text(query, chance, length):
        words = [str(word) for word in rng.choice(FILLER, length)]
        if rng.random() < chance:
            words.insert(2, query if rng.random() < 0.5 else query.split()[0])
        return " ".join(words).capitalize()

    return [
        {
            "id": number,
            "title": text(query, 0.3, 6),
            "abstract": text(query, 0.8, 40),
            "venue": str(rng.choice(["ArXiv", "Journal of Things", ""])),
            "authors": [f"Author {n}" for n in rng.integers(0, 99, rng.integers(1, 4))],
            "year": int(rng.integers(2000, 2022)),
            "n_citations": int(rng.geometric(0.1) - 1),
            "categories": [subset],
        }
        for number in range(size)
        for subset, query in [list(queries.items())[number % len(queries)]]
    ]


def write_records(path, records):
    with path.open("w") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path
