"""Measuring a rule from its words alone, as a reader of the results would."""

import re

import numpy as np

from xai_audit.core.attribution import Rule


def meets(words, names, x):
    """Which rows meet a rule on numeric columns, and the columns that it names."""
    met, columns = np.ones(len(x), dtype=bool), []
    for clause in [] if words == "(always)" else words.split(" and "):
        low, name, relation, value = re.fullmatch(r"(?:(\S+) < )?(.+) (≤|>) (\S+)", clause).groups()
        columns.append(names.index(name))
        values = x[:, columns[-1]]
        met &= values <= float(value) if relation == "≤" else values > float(value)
        met &= values > float(low or "-inf")
    return met, columns


def fresh_precision(rule, case, rng, size=4000):
    """Of a rule about one of two classes, on new draws from the training and explained rows."""
    split, model = case.split, case.evaluator.model
    x = np.vstack([split.train.x, case.explained.x])
    met, columns = meets(rule.words, split.schema.names, x)
    samples = rng.choice(x, size)
    samples[:, columns] = rng.choice(x[met], size)[:, columns]
    positive = np.mean(model.predict(samples) > 0)
    return positive if rule.outcome == f"class {split.schema.classes[1]}" else 1 - positive


def rule_from_alibi(answer, schema):
    words = " and ".join(answer["words"]).replace("<=", "≤") or "(always)"
    outcome = f"class {schema.classes[answer['outcome']]}"
    measured = answer["precision"], answer["coverage"], answer["success"]
    return Rule(answer["words"], words, outcome, *measured)
