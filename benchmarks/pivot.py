"""How many calls it takes to name a decisive step, on curves that were measured in full.

python -m benchmarks.pivot CURVES.jsonl [--runs 20] [--served 2]

A hit is a first-named step whose true jump is 0.3 or more. --served runs go through `Graph.pivot`
and a local stand-in that replays the curve. The other runs draw from the curve directly.
"""

import argparse
import json
import random
import re
import tempfile
from pathlib import Path

import numpy as np

import cotgraph
from cotgraph import progress
from cotgraph.sampling.pivot import find_pivots
from cotgraph.stats import curves
from tests.llm.stand_in import StandIn
from tests.sampling.test_resample import continuing_with

JUMP = 0.3 - 1e-9
BUDGET = 1200


def simulate(curve, budget, draws):
    hits, sizes = np.zeros((2, 2, len(curve)), np.int64)

    def measure(wanted, fresh):
        for place, count in wanted:
            more = max(count - sizes[int(fresh), place], 0)
            hits[int(fresh), place] += draws.binomial(more, curve[place])
            sizes[int(fresh), place] += more

    def counts(fresh):
        return curves.Counts(hits[int(fresh)].copy(), sizes[int(fresh)].copy(), 0 * sizes[0])

    find_pivots(counts, measure, budget, np.full(len(curve) - 1, 1 / (len(curve) - 1)))
    return curves.jumps(counts(False), counts(True))


def exhaustive(curve, budget, draws):
    """Every place alike, and the largest change between neighbours."""
    return np.abs(np.diff(draws.binomial(max(budget // len(curve), 1), curve))).argmax()


def bisection(curve, budget, draws):
    """Always into the half whose ends differ more."""
    each = max(budget // (2 + int(np.ceil(np.log2(len(curve))))), 1)
    seen = draws.binomial(each, curve)
    low = 0
    high = len(curve) - 1
    while high - low > 1:
        middle = (low + high) // 2
        left = abs(seen[middle] - seen[low]) >= abs(seen[high] - seen[middle])
        low, high = (low, middle) if left else (middle, high)
    return low


def ours(curve, budget, draws):
    return simulate(curve, budget, draws)["step"].iloc[0]


def served(workspace, curve, seed):
    def respond(body):
        chance = curve[len(re.findall("Step", body["prompt"]))]
        return f"</think>Answer: {1 if random.Random(body['seed']).random() < chance else 2}"

    text = "\n".join(f"Step {at} is taken." for at in range(len(curve) - 1))
    rows = [{"prompt": "Which?", "model": "m", "reasoning": text, "response": "1", "expected": "1"}]
    graph = workspace.ingest(rows, "replayed", replace=True, judge="none", themes=1)
    with StandIn(continuing_with(respond)) as server, tempfile.TemporaryDirectory() as folder:
        (template := Path(folder, "template.txt")).write_text("{prompt}")
        found = graph.pivot(
            0,
            budget=BUDGET,
            model="m",
            out=Path(folder, "out.jsonl"),
            template=str(template),
            sampling=cotgraph.Sampling(seed=seed),
            endpoint=cotgraph.Endpoint(base_url=server.url),
        )
        assert len(server.requests) <= BUDGET
    workspace.remove("replayed")
    return found["step"].iloc[0]


def is_hit(curve, step):
    return abs(curve[step + 1] - curve[step]) >= JUMP


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--served", type=int, default=2)
    options = parser.parse_args()
    draws = np.random.default_rng(0)
    every = [np.array(json.loads(line)["accuracy"], float) for line in options.file.open()]
    jumping = [curve for curve in every if np.abs(np.diff(curve)).max() >= JUMP]
    runs = jumping * options.runs
    print(
        f"{len(jumping)} of {len(every)} curves have a jump; "
        f"{np.mean(list(map(len, jumping))):.0f} places each"
    )
    found = [simulate(curve, BUDGET, draws) for curve in runs]
    hits = [is_hit(curve, each["step"].iloc[0]) for curve, each in zip(runs, found, strict=True)]
    covered = [
        row.low <= curve[row.step + 1] - curve[row.step] <= row.high
        for curve, each in zip(runs, found, strict=True)
        for row in each[each["confirmed"]].itertuples()
    ]
    flat = [
        simulate(np.full(100, rate), BUDGET, draws)["confirmed"].any()
        for rate in np.linspace(0.1, 0.9, 200)
    ]
    print(
        f"at {BUDGET}: {np.mean(hits):.1%} hits, {np.mean(covered):.1%} covered, "
        f"{np.mean(flat):.1%} of flat curves confirmed"
    )
    for budget in (600, 900):
        print(
            "ours",
            budget,
            f"{np.mean([is_hit(c, ours(c, budget, draws)) for c in runs]):.0%}",
            flush=True,
        )
    for method in (exhaustive, bisection):
        for budget in (1200, 2400, 3600, 4800, 6000, 7200, 9600, 14000, 50000):
            rate = np.mean([is_hit(curve, method(curve, budget, draws)) for curve in jumping * 200])
            print(method.__name__, budget, f"{rate:.0%}", flush=True)
    with cotgraph.connect() as workspace, progress.quietly():
        hits = [
            is_hit(c, served(workspace, c, seed)) for seed in range(options.served) for c in jumping
        ]
    print(f"through the stand-in: {sum(hits)} hits in {len(hits)} runs")


if __name__ == "__main__":
    main()
