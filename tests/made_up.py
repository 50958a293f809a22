"""Rollouts and graphs that tests make up, with a known structure."""

import re

import numpy as np
import pandas as pd

from cotgraph.data.arrays import GraphTraces, Leanings, RaggedArray, Spans
from cotgraph.data.records import Rollout
from cotgraph.data.spans import find_spans
from cotgraph.ingest.steps import split_all

PROMPT = "A farmer has 3 pens with 4 goats in each. How many goats are there?"
MULTIPLY = "The pens are all alike. Multiplication is the tool here. We get 3 * 4 = 12."
ADD = "Let me walk past every pen. Simple addition will do. We get 3 + 4 = 7."
CHECK = "Let me double-check that. Counting on my fingers agrees."
CUES = {
    "multiply": {"description": "Multiply", "cues": ["all alike", "multiplication"]},
    "add": {"description": "Add up", "cues": ["walk past", "addition"]},
    "check": {"description": "Check the result", "cues": ["double-check"]},
}


def goats():
    """40 rollouts. `big` multiplies in 15 of 20, `small` in 5 of 20; whoever adds is wrong.

    Every fourth one then checks, and the last is cut off before its answer.
    """
    rows = []
    for number in range(40):
        model = "big" if number < 20 else "small"
        right = number < 15 or 20 <= number < 25
        parts = ["A farmer has 3 pens with 4 goats in each.", MULTIPLY if right else ADD]
        parts += [CHECK] * (number % 4 == 0) + [f"So the answer is {12 if right else 7}."]
        rows.append(
            {
                "id": f"r{number}",
                "prompt": PROMPT,
                "model": model,
                "reasoning": " ".join(parts),
                "response": "" if number == 39 else "12" if right else "7",
                "finish_reason": "length" if number == 39 else "stop",
                "expected": "12",
                "even": number % 2 == 0,
            }
        )
    return rows


def traces_of(paths, themes=None, roles=None, **columns):
    """What analysis reads, straight from cluster paths and the rollouts' columns."""
    paths = RaggedArray.of(paths)
    count = int(paths.items.max()) + 1
    themes = np.arange(count) % 3 if themes is None else np.asarray(themes)
    fixed = {"model": "m", "prompt": "p", "answer": "1", "correct": None, "truncated": False}
    ordinals = range(len(paths))
    rollouts = pd.DataFrame(
        {
            "ordinal": ordinals,
            "id": ordinals,
            "steps": paths.lengths,
            "changes": 0,
            "settled": np.nan,
        }
        | fixed
        | columns
    )
    clusters = pd.DataFrame({"id": range(count), "theme": themes, "role": roles or "other"})
    nodes = pd.DataFrame({"id": range(themes.max() + 1)})
    return GraphTraces(
        rollouts=rollouts,
        rows=np.arange(len(paths)),
        paths=paths,
        clusters=clusters.assign(text=[f"step {at}" for at in range(count)]),
        nodes={"theme": nodes.assign(label=[f"theme {at}" for at in nodes["id"]])},
        spans={"theme": find_spans(paths.map(themes), 1)[0]},
        leanings=Leanings([], Spans(*[RaggedArray.of([[]] * len(paths))] * 2)),
    )


def random_walks(random, rollouts=200, length=12, clusters=25):
    """Walks on a graph in which each cluster has three ways out."""
    ways = random.integers(clusters, size=(clusters, 3))
    paths = []
    for _ in range(rollouts):
        path = [0]
        while len(path) < length:
            path.append(int(random.choice(ways[path[-1]])))
        paths.append(path)
    return paths


def pens(count):
    """The goats' problem with another number of pens."""
    swaps = {"3 pens": f"{count} pens", "3 * 4": f"{count} * 4", "3 + 4": f"{count} + 4"}
    swaps |= {"12": str(4 * count), "7": str(4 + count)}
    pattern = re.compile("|".join(map(re.escape, swaps)))
    texts = ("prompt", "reasoning", "response", "expected")
    return [
        row
        | {"problem": str(count)}
        | {name: pattern.sub(lambda m: swaps[m[0]], row[name]) for name in texts}
        for row in goats()
    ]


def steps_of(texts, split="chunks"):
    return split_all([Rollout(reasoning=text) for text in texts], split)
