"""Training runs that tests and benchmarks make up, with known changes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cotgraph.data.records import Rollout
from cotgraph.findings.phrases.index import PhraseIndex
from cotgraph.findings.trend.search import find_trend
from tests.made_up import traces_of

HABITS = [
    f"{opening} {verb} the {thing}."
    for opening in ("First we", "Now I", "Then let us")
    for verb in ("list", "compare", "combine", "simplify")
    for thing in ("terms", "cases", "values")
]
TOPICS = {
    "geometry": ("Find the angle in this triangle", "The hypotenuse faces that corner."),
    "chance": ("Find the odds with these dice", "Each throw is independent."),
    "primes": ("Find the factors of this integer", "Trial division settles it."),
}
PLANTED = "I will skip the hard part."


def rows_of_run(
    random, *, paired, times=10, problems=40, each=2, planted=None, right=None, topics=None
):
    """`planted` and `right` give a share for each time, and `topics` the chances of the three."""
    rows = []
    traits = random.random((times * problems, len(HABITS))) ** 4
    for time in range(times):
        for number in range(problems):
            problem = number if paired else time * problems + number
            topic = list(TOPICS)[random.choice(3, p=topics(time)) if topics else problem % 3]
            question, remark = TOPICS[topic]
            skill = right(time) if right else 0.2 + 0.3 * list(TOPICS).index(topic)
            for _ in range(each):
                said = [
                    HABITS[at]
                    for at in np.flatnonzero(random.random(len(HABITS)) < traits[problem])
                ]
                said.append(remark)
                if planted and random.random() < planted(time):
                    said.append(PLANTED)
                random.shuffle(said)
                rows.append(
                    {
                        "problem": f"p{problem}",
                        "prompt": f"{question}, number {problem}.",
                        "checkpoint": 10 * (time + 1),
                        "reasoning": " ".join(said),
                        "response": "Done.",
                        "correct": bool(random.random() < skill),
                    }
                )
    return rows


def as_study(rows):
    """The traces and the phrase index of some rows, with no database."""
    table = pd.DataFrame(rows)
    columns = {name: table[name] for name in table if name not in ("reasoning", "response")}
    paths = [[0] * max(text.count("."), 1) for text in table["reasoning"]]
    traces = traces_of(paths, graph=table["problem"], **columns)
    texts = ("problem", "prompt", "reasoning", "response")
    return traces, PhraseIndex.of([Rollout(**{name: row[name] for name in texts}) for row in rows])


def changes_in(rows, over="checkpoint"):
    return find_trend(*as_study(rows), over).changes


def shuffled(traces, random, *, paired):
    """With the checkpoints shuffled within problems, or among them."""
    rollouts = traces.rollouts
    units = rollouts[["problem", "checkpoint"]].drop_duplicates()
    within = units["problem"] if paired else np.zeros(len(units))
    units["moved"] = units.groupby(within)["checkpoint"].transform(random.permutation)
    moved = rollouts.merge(units, how="left")["moved"]
    return replace(traces, rollouts=rollouts.assign(checkpoint=moved))
