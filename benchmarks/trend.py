"""How often `trend` is fooled, how exactly it dates a change, and how long a large run takes.

python -m benchmarks.trend errors [FIXED_PROBLEMS_FILE OTHER_PROBLEMS_FILE]
python -m benchmarks.trend speed FILE... [--steps 200 --rollouts 100000]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import measured
from cotgraph.findings.trend.search import find_trend
from cotgraph.progress import quietly
from tests.made_up_runs import PLANTED, as_study, changes_in, rows_of_run, shuffled

_TRIALS = 100
_A_PROBLEM = 4


def errors(files: list[Path]) -> None:
    random = np.random.default_rng(0)
    for paired in (True, False):
        kind = "fixed problems" if paired else "other problems at each step"
        if files:
            table = pd.read_json(files[not paired], lines=True)
            rows = table.fillna({"reasoning": "", "response": ""}).to_dict("records")
        else:
            rows = rows_of_run(random, paired=paired)
        traces, index = as_study(rows)
        fooled = sum(
            bool(find_trend(shuffled(traces, random, paired=paired), index, "checkpoint").changes)
            for _ in range(_TRIALS)
        )
        exact = 0
        for _ in range(_TRIALS):
            planted = rows_of_run(random, paired=paired, planted=lambda time: 0.2 * (time >= 4))
            dates = [(each.period.before, each.period.after) for each in changes_in(planted)]
            exact += dates[:1] == [(40, 50)]
        print(f"{kind}: {fooled} of {_TRIALS} shuffles give a change; {exact} are dated exactly")


def speed(files: list[Path], steps: int, rollouts: int) -> None:
    """The run is a folder as verl dumps it, with a phrase planted from the middle on."""
    pool = pd.concat([pd.read_json(path, lines=True) for path in files], ignore_index=True)
    pool = pool.reindex(columns=["prompt", "reasoning", "response"]).fillna("")
    problems = [own.to_dict("records") for _, own in pool.groupby("prompt")]
    random = np.random.default_rng(0)

    def dump(folder: Path, step: int) -> None:
        lines = []
        for number in range(rollouts // steps // _A_PROBLEM):
            own = problems[random.integers(len(problems))]
            for at in random.integers(len(own), size=_A_PROBLEM):
                skips = step > steps // 2 and random.random() < 0.2
                thought = f"{own[at]['reasoning']} {PLANTED}" if skips else own[at]["reasoning"]
                row = {
                    "input": f"{own[at]['prompt']} (Task {step}.{number})",
                    "output": f"<think>{thought}</think>{own[at]['response']}",
                    "score": round(random.normal(step / steps, 0.3), 3),
                    "step": step,
                }
                lines.append(json.dumps(row) + "\n")
        (folder / f"{step}.jsonl").write_text("".join(lines))

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for step in range(1, steps + 1):
            dump(folder, step)
        timed("ingest", folder, "--name", "large-run", "--replace")
        timed("trend", "large-run")
        dump(folder, steps + 1)
        timed("ingest", folder, "--name", "large-run", "--append")
        timed("trend", "large-run")
        timed("remove", "large-run")


def timed(*arguments: object) -> None:
    print(f"cotgraph {' '.join(map(str, arguments))}: {measured(*arguments)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["errors", "speed"])
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--rollouts", type=int, default=100_000)
    options = parser.parse_args()
    if options.what == "speed":
        speed(options.files, options.steps, options.rollouts)
        return
    with quietly():
        errors(options.files)


if __name__ == "__main__":
    main()
