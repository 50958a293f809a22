"""The words of tests of cause: `confirm` and `pivot`."""

import math

from cotgraph.findings.finding import Finding, Question
from cotgraph.findings.wording import terms
from cotgraph.findings.wording.terms import Words, words_of
from cotgraph.interface import advice, option
from cotgraph.notes import wording
from cotgraph.text import counted, listed, percent

_MOSTLY = 0.8
_SHOWN_SETTINGS = ("temperature", "top_p", "top_k", "max_tokens", "thinking", "extra")


@words_of(Question.CAUSE)
def cause(finding: Finding) -> Words:
    cells = finding.columns
    assert finding.outcome and finding.effect
    association = cells["association"]
    claim = (
        f"Rollouts that {terms.predicate(finding.feature)} {terms.outcome(finding.outcome)} "
        f"{'less' if association < 0 else 'more'} often, by {abs(100 * association):.0f} points. "
        f"As a cause, it is {cells['cause']}."
    )
    details = []
    if not finding.feature.is_expression:
        details.append(terms.agreement(finding.feature.agreement))
    if math.isnan(finding.effect.value):
        details.append("Too few rollouts have graded continuations on both sides of the step.")
    else:
        details += [_measured(finding), _said_anyway(cells["said_anyway"])]
    if cells["unanswered"]:
        unanswered = terms.counts(cells["unanswered"], cells["continuations"])
        details.append(f"{unanswered} continuations gave no answer, and are left out.")
    return Words(claim, details=tuple(details))


@wording
def as_a_cause(test: Finding) -> str:
    cells = test.columns
    return f"As a cause, it is {cells['cause']}. {_measured(test)} {_said_anyway(cells['said_anyway'])}"


def _measured(test: Finding) -> str:
    assert test.outcome and test.effect and test.other is not None
    return (
        f"In {counted(len(test.side), 'rollout')} {_setup(test)}, {percent(test.side.mean)} of the "
        f"continuations from just after the step {terms.outcome(test.outcome)}, against "
        f"{percent(test.other.mean)} from just before it: "
        f"{terms.gap(test.effect, up='rise', down='fall')}."
    )


def _setup(test: Finding) -> str:
    setup = test.columns["setup"]
    text = f"continued by {setup.model}"
    recorded = setup.recorded
    if shown := [f"{name} {recorded[name]}" for name in _SHOWN_SETTINGS if name in recorded]:
        text += f" with {listed(shown)}"
    if test.columns.get("prompt_of") is not None:
        text += f", on the prompt of rollout {test.columns['prompt_of']}"
    return text


def _said_anyway(share: float) -> str:
    text = f"From before it, {percent(share)} say the like anyway"
    return f"{text}, so the choice is made earlier." if share > _MOSTLY else f"{text}."


@words_of(Question.PIVOT)
def pivot(finding: Finding) -> Words:
    cells = finding.columns
    assert finding.outcome and finding.effect
    state = "is a pivot" if finding.significant else "is not confirmed as a pivot"
    claim = (
        f"Step {cells['step']}, {terms.quoted(finding.feature.text)}, {state}: "
        f"{percent(cells['after'])} of the continuations from just after it "
        f"{terms.outcome(finding.outcome)}, against {percent(cells['before'])} from just before."
    )
    change = terms.capital(terms.gap(finding.effect, up="rise", down="fall"))
    details = [f"{change}, on {cells['continuations']:,} fresh draws {_setup(finding)}."]
    if cells["unanswered_before"] + cells["unanswered_after"]:
        text = (
            f"{cells['unanswered_before']} before it and "
            f"{cells['unanswered_after']} after it gave no answer"
        )
        ending = ", and the jump comes only from those." if cells["from_unanswered"] else "."
        details.append(text + ending)
    others = counted(len(cells["other_rollouts"]), "other rollout")
    if cells["quotation"] is None:
        details.append(f"In its cluster: {others}.")
    else:
        details.append(f"With its idea, {terms.quoted(cells['quotation'])}: {others}.")
    return Words(claim, details=tuple(details))


@wording
def one_prompt(tested: int, count: int, example: int) -> str:
    return (
        f"A cause belongs to one prompt. This tests that of rollout {example}, which {tested:,} of "
        f"the {count:,} rollouts with the idea have."
    ) + advice(f"{option('where')} chooses another.")


@wording
def failed_calls(count: int) -> str:
    return f"Failed calls took {count:,} of the budget. Another run would make up for them."


@wording
def not_stored(count: int, graph: str, path: str) -> str:
    return (
        f"{graph} no longer holds the rollouts of {counted(count, 'continuation')}, so only {path} "
        "keeps those."
    )
