"""Which of the input's scores says that a rollout is right. Every score stays a property."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from cotgraph.data.records import Rollout, Scalar
from cotgraph.ingest.read.columns import plain_name
from cotgraph.ingest.read.options import ReadOptions
from cotgraph.ingest.read.scalars import is_gap

UNGRADED = "ungraded"
"""The property of a rollout that the input scores, but not as right or wrong. We do not grade it."""

PARTIAL = "P"
_LETTERS: Mapping[Scalar, bool] = {"C": True, "I": False, "N": False}
"""Inspect's grades: correct, incorrect and no answer."""

_USUAL_NAMES = (
    "reward",
    "score",
    "acc",
    "accuracy",
    "accuracy_reward",
    "correctness_reward",
    "symbolic_correct",
)
"""The columns of a plain row that say it is right, if they hold only 0 and 1. The first counts."""

_MEANS_RIGHT = re.compile(
    r"(?:score_|reward_)?"
    r"(?:(?!.*(?:format|not_))(?:\w+_)?(?:correct|correctness|correct_answer|accuracy|acc)"
    r"|(?:exact_?|numeric_)?match|exact|em|includes|choice|answer|pattern|model_graded_(?:qa|fact)"
    r"|math(?:_verify)?|expression_(?:equivalence|exact_match)|verify|pass(?:ed|@1)?|resolved|solved"
    r"|reward)"
    r"(?:_(?:scorer|score|reward|func|fn))*\d?"
)
"""The names that harnesses give to a score of right and wrong."""

_WORD = re.compile(r"[^\W\d_]{2,}")
_LONGEST_ANSWER = 25
"""In words."""


@dataclass(frozen=True)
class Scores:
    """The properties of a row that score it. Rows with the same ones are read in the same way."""

    names: tuple[str, ...]
    by_harness: bool
    """A harness gave them, whose target may be a rubric that no rule can grade against."""


@lru_cache(maxsize=256)
def usual_scores(columns: tuple[str, ...]) -> Scores | None:
    spelled = {plain_name(column): column for column in reversed(columns)}
    names = tuple(spelled[name] for name in _USUAL_NAMES if name in spelled)
    return Scores(names, by_harness=False) if names else None


def as_score(value: Scalar | None) -> Scalar | None:
    """A score that is written as text, such as "0.50" or "n/a", as a number or a gap."""
    if not isinstance(value, str):
        return value
    if is_gap(value):
        return None
    try:
        number = float(value)
    except ValueError:
        return value
    return number if math.isfinite(number) else value


def with_numbers(rollout: Rollout, scores: Scores) -> Rollout:
    """The rollout with numbers for the scores that were text, so that they have means."""
    if not any(isinstance(rollout.properties.get(name), str) for name in scores.names):
        return rollout
    values = {n: as_score(v) if n in scores.names else v for n, v in rollout.properties.items()}
    return replace(rollout, properties={n: v for n, v in values.items() if v is not None})


def is_rubric(expected: str | None) -> bool:
    """Whether a target is what a judge or a reward function reads: prose, or tests in JSON."""
    text = expected or ""
    return text.startswith(('{"', '[{"')) or len(_WORD.findall(text[:1000])) > _LONGEST_ANSWER


def verdict_of(value: Scalar | None) -> bool | None:
    """Right for 1, true or C, and wrong for 0, false, I or N."""
    value = as_score(value)
    if value in (0, 1):
        return bool(value)
    return None if value is None else _LETTERS.get(value)


def is_partial(value: object) -> bool:
    return value == PARTIAL or (isinstance(value, float) and 0 < value < 1)


def is_grade(value: Scalar | None) -> bool:
    return value is None or is_partial(value) or verdict_of(value) is not None


def scales_among(scores: Scores, rollouts: Sequence[Rollout]) -> set[str]:
    """The scores that are more than right and wrong: 0 and 1 are then only points on a scale."""
    return {
        name
        for name in scores.names
        for value in {as_score(rollout.properties.get(name)) for rollout in rollouts}
        if value not in (None, PARTIAL) and verdict_of(value) is None
    }


def deciding_score(
    scores: Scores, rollouts: Sequence[Rollout], scales: set[str], options: ReadOptions
) -> str | None:
    """The score that the user names, else the one that plainly means right."""
    if (named := options.columns.get("correct")) is not None:
        return named_score(named, scores.names) if scores.by_harness else None
    binary = [name for name in scores.names if name not in scales]
    if not scores.by_harness:
        return binary[0] if binary and not asks_for_grading(options) else None
    if "reward" in binary:
        return "reward"
    values = {name: [as_score(each.properties.get(name)) for each in rollouts] for name in binary}
    lettered = [name for name in binary if any(isinstance(each, str) for each in values[name])]
    well_named = [name for name in binary if _MEANS_RIGHT.fullmatch(plain_name(name))]
    likely = [name for name in well_named if name in lettered] or lettered or well_named
    verdicts = {tuple(map(verdict_of, values[name])) for name in likely}
    return likely[0] if len(verdicts) == 1 else None


def named_score(named: str, names: Sequence[str]) -> str | None:
    """A scorer is known by its own name too."""
    spellings = (named, f"score_{named}", f"reward_{named}")
    return next((name for name in spellings if name in names), None)


def asks_for_grading(options: ReadOptions) -> bool:
    afresh = options.columns.get("correct") == ""
    return afresh or options.expected is not None or options.grader != "auto"


def with_verdict(rollout: Rollout, score: Scalar | None) -> Rollout:
    """Harnesses give 0 to a reply that is empty or was cut off, which here is neither."""
    if rollout.correct is not None:
        return rollout
    verdict = verdict_of(score)
    if verdict is None:
        return left_ungraded(rollout)
    finished = bool(rollout.parts or rollout.response.strip()) and not rollout.truncated
    return replace(rollout, correct=verdict) if verdict or finished else rollout


def left_ungraded(rollout: Rollout) -> Rollout:
    if rollout.correct is not None:
        return rollout
    return replace(rollout, properties={**rollout.properties, UNGRADED: True})


def sparing_ungraded(graded: Sequence[Rollout], given: Sequence[Rollout]) -> list[Rollout]:
    """`graded`, without our verdict on the rollouts that are to be left ungraded."""
    return [
        replace(after, correct=before.correct) if before.properties.get(UNGRADED) is True else after
        for after, before in zip(graded, given, strict=True)
    ]
