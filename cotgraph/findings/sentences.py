"""The words of findings. Each sentence is written here, and every interface shows that one."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from cotgraph.data.records import NO_ANSWER
from cotgraph.findings.ideas import RADII
from cotgraph.text import plain_text, shorten

ROUTES = (
    "Each route is one typical rollout, cut down to its telling steps. After a step: how many of the "
    "route's rollouts say the like, and how many rollouts with other answers do."
)
_LONGEST_QUOTE = 200


def quoted(text: str) -> str:
    return f'"{shorten(plain_text(text), _LONGEST_QUOTE).rstrip(".,:;")}"'


def saying(text: str, idea: int) -> str:
    """What the rollouts with an idea do."""
    return f"write {text}" if idea % 10 >= len(RADII) else f"say {quoted(text)} or the like"


def group(name: str, value: str) -> str:
    """A group of rollouts, as the subject of a sentence but in lower case."""
    if name == "correct":
        return "right rollouts" if value == "true" else "wrong rollouts"
    if value in ("true", "false"):
        return f"rollouts {'with' if value == 'true' else 'without'} {name}"
    special = {"model": f"rollouts of {value}", "answer": f"rollouts that answer {value}"}
    return special.get(name, f"rollouts with {name} = {value}")


def outcome(name: str, value: str) -> str:
    """What the rollouts of a group do, after a plural subject."""
    if name == "correct":
        return "end right" if value == "true" else "end wrong"
    if value in ("true", "false"):
        return f"{'have' if value == 'true' else 'lack'} {name}"
    return {"model": f"are by {value}", "answer": f"answer {value}"}.get(
        name, f"have {name} = {value}"
    )


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def counts(hits: int, size: int) -> str:
    return f"{hits:,} of {size:,}"


def interval(effect: float, low: float, high: float, *, points: bool = True) -> str:
    """The size of an effect and its interval, with the effect's sign taken as plus."""
    size, *bounds = (
        each * (-1 if effect < 0 else 1) * (100 if points else 1) for each in (effect, low, high)
    )
    low, high = sorted(bounds)
    return f"{amount(size)}{' points' * points} (95% interval {amount(low)} to {amount(high)})"


def amount(value: float) -> str:
    """A number to two digits or more, which is 0 only if it is."""
    return (
        f"{value:,.0f}"
        if abs(value) >= 10
        else f"{value:.1f}".removesuffix(".0")
        if abs(value) >= 1
        else f"{value:.2g}"
    )


def place(position: float) -> str:
    return f"about {max(5, 5 * round(20 * position))}% of the way in"


def route_title(route: Mapping[Any, Any]) -> str:
    mark = {True: " (right)", False: " (wrong)"}.get(route["correct"], "")
    answer = (
        "No answer found"
        if route["answer"] == NO_ANSWER
        else f"Answer {shorten(route['answer'], 60)}{mark}"
    )
    return f"{answer}: {route['rollouts']:,} rollouts, such as rollout {route['ordinal']}"


def leading(differences: pd.DataFrame) -> pd.DataFrame:
    """The rows of `compare` that are worth a sentence: of substance or accuracy, and not folded."""
    worth = (differences["kind"] == "substance") | (differences["level"] == "accuracy")
    return differences[differences["significant"] & worth & differences["same_as"].isna()]


def difference_counts(differences: pd.DataFrame) -> str:
    found = differences[differences["significant"]]
    rest = found.drop(leading(found).index)["kind"].value_counts()
    words = {
        "substance": ("says the same as another", "say the same as another"),
        "wording": ("is of wording", "are of wording"),
        "answer": ("only states an answer", "only state an answer"),
    }
    others = ", ".join(
        f"{rest[kind]:,} {one if rest[kind] == 1 else many}"
        for kind, (one, many) in words.items()
        if kind in rest
    )
    return f"{len(found):,} significant differences among {differences['q'].count():,} tested" + (
        f", of which {others}." if others else "."
    )
