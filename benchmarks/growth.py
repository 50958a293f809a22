"""Appending 1% to a large graph, and clustering many small problems. Embedding is counted apart.

python -m benchmarks.growth append FILE       (the graph is left in the store)
python -m benchmarks.growth study FILE...     (300 problems of 8, dealt from the files' rollouts)
"""

import random
import sys
from dataclasses import replace

import cotgraph
from benchmarks.timing import Stages, peak_memory, timed
from cotgraph import progress
from cotgraph.ingest.read import read

PROBLEMS = 300
EACH = 8


def ingest(workspace, title, *arguments, **options):
    stages = Stages(quiet=True)
    with progress.reporting(stages), peak_memory() as peak:
        seconds, _ = timed(workspace.ingest_all, *arguments, **options)
    print(title, dict(peak))
    stages.report(seconds)
    return seconds - stages.seconds["Embedding"]


def append(workspace, path):
    rollouts = read(path).problems[0].rollouts
    ingest(workspace, "A build", rollouts, "grown", replace=True)
    reworded = [
        replace(each, id=f"new {each.id}", reasoning=each.reasoning.replace(" the ", " this "))
        for each in rollouts[::100]
    ]
    ingest(workspace, "Appending 1%", reworded, "grown", append=True)


def study(workspace, *paths):
    sets = [read(path).problems[0].rollouts for path in paths]
    draws = random.Random(0)
    rollouts = [
        replace(each, problem=f"p{at}", id=str(number), model="ab"[number % 2])
        for at in range(PROBLEMS)
        for number, each in enumerate(draws.sample(sets[at % len(sets)], EACH))
    ]
    seconds = ingest(workspace, "The study", rollouts, "many", replace=True, judge="none")
    print(f"{seconds / PROBLEMS:.2f} s for each problem, embedding aside")
    print(f"compare: {timed(workspace.study('many').compare, 'model')[0]:.1f} s")
    workspace.remove("many")


if __name__ == "__main__":
    with cotgraph.connect() as opened:
        opened.graphs()
        {"append": append, "study": study}[sys.argv[1]](opened, *sys.argv[2:])
