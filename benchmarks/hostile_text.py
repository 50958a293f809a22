"""Whether time stays linear on text that is built to trip patterns up.

    python benchmarks/hostile_text.py

Each stage runs on 100,000 and on a million characters of each text. Linear time gives a ratio of
about 10 or less, and quadratic time about 100. The exit status is 1 if a stage is not linear.
"""

import sys
import time
from collections.abc import Callable
from functools import partial

from cotgraph.ingest.grading.graders import answer_finder
from cotgraph.ingest.language.values import tidy
from cotgraph.ingest.steps.split import split_steps
from cotgraph.llm.replies import parse_text

UNITS = [
    *"([{)}\\$*.-1,\n a",
    *("()", "\\(", "\\[", "\\boxed{", "\\frac{1}{", "1,", "1.", "1 ", "A. ", "```", "Answer: "),
    *("<think>", "</think>", "<|channel|>a", "十", "1 or ", "I doubt "),
]
OPENINGS = ("", "Answer: ")
SMALL = 100_000
LARGE = 1_000_000
WORST_RATIO = 30
NOISE_SECONDS = 0.005


def grade_every_way(text: str) -> None:
    for expected in (None, "19", "A", "yes", "Paris", "x+1"):
        answer_finder("auto", expected)(text)
    tidy(text)


STAGES: dict[str, Callable[[str], object]] = {
    "reply parser": parse_text,
    "graders, all six": grade_every_way,
    "splitter, chunks": partial(split_steps, split="chunks"),
    "splitter, sentences": partial(split_steps, split="sentences"),
}


def seconds(stage: Callable[[str], object], opening: str, unit: str, length: int) -> float:
    text = opening + unit * (length // len(unit)) + "."
    start = time.process_time()
    stage(text)
    return time.process_time() - start


def is_linear(name: str, stage: Callable[[str], object]) -> bool:
    times = {
        opening + unit: [seconds(stage, opening, unit, length) for length in (SMALL, LARGE)]
        for opening in (OPENINGS if stage is grade_every_way else OPENINGS[:1])
        for unit in UNITS
    }
    slowest = max(times, key=lambda text: times[text][1])
    ratio = max(large / max(small, NOISE_SECONDS) for small, large in times.values())
    print(f"{name}: slowest {times[slowest][1]:.2f} s on {slowest!r}, worst ratio {ratio:.1f}")
    return ratio <= WORST_RATIO


if __name__ == "__main__":
    verdicts = [is_linear(name, stage) for name, stage in STAGES.items()]
    sys.exit(0 if all(verdicts) else 1)
