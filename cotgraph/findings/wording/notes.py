"""The notes on a comparison: who took part, what was held fixed, and what was found in all."""

from collections import Counter
from collections.abc import Sequence

from cotgraph.findings.finding import Finding, Kind
from cotgraph.interface import advice, option, spelled
from cotgraph.notes import wording
from cotgraph.text import counted, listed, some


@wording
def held_fixed(names: Sequence[str]) -> str:
    text = f"Rollouts are compared within each {listed(names)}."
    poolable = [f"{name}s" for name in ("model", "checkpoint", "prompt") if name in names]
    if poolable:
        text += advice(f"{option('pool', True)} mixes the {listed(poolable)}.")
    return text


@wording
def not_held_fixed(name: str, by: str) -> str:
    return (
        f"Each value of {by} has its own {name}s, so a difference can come from anything in which "
        f"the {name}s differ."
    )


@wording
def nothing_to_compare_within(name: str, by: str) -> str:
    return (
        f"Nothing is tested: no {name} has rollouts with different values of {by}, so any "
        f"difference could be one between the {name}s."
    )


@wording
def without_value(count: int, name: str) -> str:
    return f"Left out, with no value for {name}: {counted(count, 'rollout')}."


@wording
def without_reasoning(count: int) -> str:
    return (
        f"Left out of the comparisons of reasoning, as they show none: {counted(count, 'rollout')}."
    )


@wording
def same_as_tags(names: Sequence[str]) -> str:
    return f"The same rollouts have the {'tag' if len(names) == 1 else 'tags'} {listed(names)}."


@wording
def small_groups(names: Sequence[str], least: int) -> str:
    return (
        f"Too small to support a claim (under {least} rollouts), and left out of the tests: "
        f"{some(names)}."
    )


@wording
def untested_groups(names: Sequence[str]) -> str:
    return f"Not tested, as no other group has their model and prompt: {some(names)}." + advice(
        f"{option('pool', True)} tests them, but differences of style then count too."
    )


@wording
def plain_rates() -> str:
    return "Counts and rates are plain ones, so they can differ by more or less than the effect."


@wording
def length_may_explain() -> str:
    return "Length alone may explain this."


@wording
def explained_by_length(count: int, found: int) -> str:
    return f"Length alone may explain {count:,} of the {counted(found, 'difference')}."


@wording
def one_outcome(target: str, value: str) -> str:
    return f"The only value of {target} is {value}, so the outcome never shifts."


@wording
def no_leanings() -> str:
    return "No step puts an answer forward, so there are no leanings. The rules are for English."


@wording
def without_ideas(cause: str) -> str:
    return f"Ideas are left out, so other words for the same thing count as substance. {cause}"


@wording
def try_trend() -> str:
    command = spelled(python="trend()", terminal="cotgraph trend", dashboard="The Overview")
    return "Checkpoints are compared here in no order." + advice(
        f"{command} says what changed over them, and when."
    )


def difference_counts(findings: Sequence[Finding]) -> str:
    """How many differences are significant, and why some of those are not shown."""
    found = [each for each in findings if each.significant]
    tested = sum(each.q >= 0 for each in findings)
    text = f"{counted(len(found), 'significant difference')} among {tested:,} tested"
    passed_over = Counter(each.feature.kind for each in found if not each.leads)
    reasons = {
        Kind.SUBSTANCE: ("repeats another", "repeat another"),
        Kind.WORDING: ("is a mere turn of speech", "are mere turns of speech"),
        Kind.ANSWER: ("only gives the answer", "only give the answer"),
    }
    parts = [counted(passed_over[kind], *reasons[kind]) for kind in reasons if passed_over[kind]]
    return f"{text}, of which {listed(parts)}." if parts else f"{text}."
