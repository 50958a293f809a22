"""The notes of `why`, and the words of routes."""

import math
from collections.abc import Mapping
from typing import Any

from cotgraph.data.records import NO_ANSWER
from cotgraph.findings.finding import Finding, Group, Question
from cotgraph.findings.wording import terms
from cotgraph.findings.wording.terms import Words, words_of
from cotgraph.interface import advice, option
from cotgraph.notes import Note, wording
from cotgraph.text import counted, percent, shorten

ROUTES = (
    "Each route is one typical rollout, cut down to its telling steps. Under a step: how many of the "
    "route's rollouts say the like, and how many rollouts with other answers do."
)
_LONGEST_STEP = 260


def route_title(row: Mapping[Any, Any]) -> str:
    if row["answer"] == NO_ANSWER:
        answer = "No answer found"
    else:
        mark = {True: " (right)", False: " (wrong)"}.get(row["correct"], "")
        answer = f"Answer {shorten(row['answer'], 60)}{mark}"
    return f"{answer}: {counted(row['rollouts'], 'rollout')}, such as rollout {row['ordinal']}"


@words_of(Question.ROUTE)
def route(finding: Finding) -> Words:
    lines = []
    for text, step in zip(finding.columns["steps"], finding.along, strict=True):
        lines += [f"- {shorten(text, _LONGEST_STEP)}", f"    {route_step(step).claim}"]
    return Words(route_title(finding.columns), details=tuple(lines))


@words_of(Question.ROUTE_STEP)
def route_step(finding: Finding) -> Words:
    feature = finding.feature
    assert finding.other is not None
    said = "say these words" if feature.agreement is None else terms.predicate(feature)
    claim = f"{terms.side_counts(finding.side)} {said}"
    if len(finding.other):
        claim += f", against {terms.side_counts(finding.other)}"
    if feature.agreement is not None and not feature.is_expression:
        claim += f" (the wording fits {percent(feature.agreement)})"
    return Words(f"{claim}.")


def circumstances(position: float, rank: int) -> list[Note]:
    remarks = [] if math.isnan(position) else [comes_at(position)]
    if rank > 0:
        remarks.append(beyond_earlier())
    return remarks


@wording
def comes_at(position: float) -> str:
    return f"It comes {terms.place(position)}."


@wording
def beyond_earlier() -> str:
    return "The gap is what remains beyond the findings before it."


@wording
def none_answered() -> str:
    return "No rollout has an answer." + advice(
        f"Check the grading with preview, or choose a {option('target')}."
    )


@wording
def none_graded() -> str:
    return "No rollout is graded." + advice(
        f"Ingest with {option('expected')}, or explain the answers with {option('target', 'answer')}."
    )


@wording
def all_alike(count: int, outcome: Group) -> str:
    text = (
        f"All {count:,} rollouts with reasoning and a value for {outcome.property} "
        f"{terms.outcome(outcome)}, so nothing differs."
    )
    if outcome.property == "correct":
        text += advice(f"Try {option('target', 'answer')}.")
    return text


@wording
def too_few(target: str, alike: int, count: int) -> str:
    text = f"Too few rollouts to explain {target}: {alike:,} of the {count:,} with reasoning end alike."
    return text + advice("Sample more.")


@wording
def confounded(name: str, target: str) -> str:
    return f"The {name} settles {target}, so the two cannot be told apart."


@wording
def held_length(outcome: Group, more_steps: float) -> str:
    does = f"have a high {outcome.property}" if outcome.value is None else terms.outcome(outcome)
    return (
        f"Rollouts that {does} are about {abs(more_steps):,.0f} steps "
        f"{'longer' if more_steps > 0 else 'shorter'} than the others, so ideas are tested among "
        "rollouts of like length."
    )


@wording
def took_no_part(target: str, strata: str) -> str:
    text = f"These took no part in the test, as {target} does not vary within them: {strata}."
    if target == "correct":
        text += advice(f"{option('target', 'answer')} explains their answers.")
    return text


@wording
def no_wording_fits(count: int, target: str) -> str:
    return (
        f"Passed over, as no one wording fits the passages: {counted(count, 'idea')} that would "
        f"be significant on {target}."
    )


@wording
def nothing_found(target: str, rollouts: int, detectable: float, *, is_mean: bool) -> str:
    opening = (
        f"Nothing is significant on {'right against wrong' if target == 'correct' else target}."
    )
    if math.isnan(detectable) or (detectable > 1 and not is_mean):
        return (
            f"{opening} Only {counted(rollouts, 'rollout')} could be compared, "
            "which is too few to show even the largest effect."
        )
    shift = terms.amount(detectable) if is_mean else f"{100 * detectable:.0f} points"
    return (
        f"{opening} These {rollouts:,} rollouts would probably have shown an idea that half of them "
        f"say and that shifts the outcome by {shift}; not a smaller or rarer one."
    )


@wording
def passages_left_out(count: int, target: str) -> str:
    text = (
        f"Left out, as why leaves them out on {target}: {counted(count, 'rollout')} with the idea."
    )
    return text + advice(f"{option('closing', True)} lists them too.")


@wording
def no_findings_yet(cause: str) -> str:
    return f"No findings are given, as they take a model. {cause}"
