"""How often `trend` is fooled by shuffled checkpoints, and how exactly it dates a planted phrase.

python -m benchmarks.trend [FIXED_PROBLEMS_FILE OTHER_PROBLEMS_FILE]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from cotgraph.findings.trend.search import find_trend
from cotgraph.progress import quietly
from tests.made_up_runs import as_study, changes_in, rows_of_run, shuffled

_TRIALS = 100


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="by default the runs are made up")
    with quietly():
        errors(parser.parse_args().files)


if __name__ == "__main__":
    main()
