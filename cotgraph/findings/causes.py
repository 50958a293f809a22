"""Whether saying an idea changes the outcome, by continuations from just before and after it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from cotgraph import levels
from cotgraph.data.arrays import Floats, Ints, Steps
from cotgraph.data.records import Rollout
from cotgraph.findings.finding import Finding, Places, Question, Side
from cotgraph.findings.idea_inputs import IdeaInputs
from cotgraph.findings.prefixes import PrefixCounts, Setup
from cotgraph.findings.why import ANSWER_TARGETS
from cotgraph.findings.wording import causes as wording
from cotgraph.stats.intervals import ALPHA, Interval, Z

COLUMNS = [
    *("finding", "cause", "idea", "text", "agreement", "outcome", "association", "model"),
    *("before", "after", "effect", "low", "high", "rollouts", "said_anyway"),
    *("continuations", "unanswered", "instead"),
]
FEWEST_ROLLOUTS = 3


class _Pair(NamedTuple):
    """One rollout's prefixes on the two sides of its step."""

    ordinal: int
    before: list[PrefixCounts]
    after: list[PrefixCounts]


def around(steps: Steps, ordinal: int, index: int) -> tuple[int, int]:
    """Where the prefixes end that stop just before a step, and just after it."""
    ends = steps.ends[ordinal]
    return int(ends[index - 1]) if index else 0, int(ends[index])


def prompt_groups(rollouts: Sequence[Rollout], ordinals: Sequence[int] | Ints) -> list[int]:
    """For each ordinal, a number for its prompt and checkpoint, counted through the whole graph.

    Where most rollouts have a prompt of their own, as with a simulated user, all prompts are one.
    """
    is_varied = 2 * len({each.prompt for each in rollouts}) > len(rollouts)
    keys = [(None if is_varied else each.prompt, each.checkpoint) for each in rollouts]
    numbers = {key: at for at, key in enumerate(dict.fromkeys(keys))}
    return [numbers[keys[at]] for at in ordinals]


def causal_effect(hits: Floats, sizes: Floats) -> Interval:
    """Each array has a row for each rollout, with its counts before and after. The rollout is the unit."""
    count = len(hits)
    if count < FEWEST_ROLLOUTS:
        return Interval(np.nan, np.nan, np.nan)
    jumps = np.diff(hits / sizes)[:, 0]
    # A few rollouts can agree by chance, so the error is at least that of the draws themselves.
    usual = (hits.sum(axis=0) + 1) / (sizes.sum(axis=0) + 2)
    smoothed = (hits + usual) / (sizes + 1)
    of_draws = Z * np.sqrt((smoothed * (1 - smoothed) / sizes).sum()) / count
    of_rollouts = special.stdtrit(count - 1, 1 - ALPHA / 2) * jumps.std(ddof=1) / np.sqrt(count)
    reach = max(of_draws, of_rollouts)
    return Interval(jumps.mean(), jumps.mean() - reach, jumps.mean() + reach).clipped()


def verdict(effect: Interval, association: float, said_anyway: float) -> str:
    """`confirmed` if surely of the association's sign, `refuted` if surely under a third of its size.

    The two sides differ only in the continuations that do not say the idea anyway.
    """
    _, low, high = effect.reversed() if association < 0 else effect
    least = abs(association) * (1 - said_anyway) / 3
    if low > 0 and association != 0:
        return "confirmed"
    return "refuted" if high < least and least >= 0.02 else "open"


def idea_places(inputs: IdeaInputs, association: Finding) -> Places:
    """Where an idea can be tested. How the rollout itself ends does not matter to that."""
    row = inputs.ideas.row(int(association.feature.item))
    steps = inputs.ideas.steps(row, inputs.wordings, closing=False)
    return Places.first_of(inputs.traces.rows, steps)


def tests_of(
    association: Finding, places: Places, inputs: IdeaInputs, prefixes: Sequence[PrefixCounts]
) -> list[Finding]:
    """What `confirm` measured at some places of an idea: a finding for each setup and prompt."""
    assert places.steps is not None
    rollouts = inputs.rollouts
    steps = inputs.steps
    drawn: dict[tuple[Setup, int, int], list[PrefixCounts]] = defaultdict(list)
    for each in prefixes:
        if each.drawn == "confirm":
            drawn[each.setup, each.ordinal, each.end].append(each)
    prompts = prompt_groups(rollouts, places.rollouts)
    pairs: dict[tuple[Setup, int], list[_Pair]] = defaultdict(list)
    for setup in sorted({key[0] for key in drawn}, key=str):
        for ordinal, index, prompt in zip(places.rollouts, places.steps, prompts, strict=True):
            before, after = (
                drawn.get((setup, ordinal, end)) for end in around(steps, ordinal, index)
            )
            if before and after:
                pairs[setup, prompt].append(_Pair(ordinal, before, after))
    has_several_prompts = max(prompt_groups(rollouts, range(len(rollouts)))) > 0
    return [
        cause_finding(association, places, setup, own, names_prompt=has_several_prompts)
        for (setup, _), own in pairs.items()
    ]


def cause_finding(
    association: Finding,
    places: Places,
    setup: Setup,
    pairs: Sequence[_Pair],
    *,
    names_prompt: bool = False,
) -> Finding:
    outcome = association.outcome
    assert outcome and association.effect
    sides = [side for pair in pairs for side in (pair.before, pair.after)]
    hits = np.array([sum(each.hits(outcome) for each in side) for side in sides]).reshape(-1, 2)
    sizes = np.array([sum(each.trials(outcome) for each in side) for side in sides]).reshape(-1, 2)
    usable = (sizes > 0).all(axis=1)
    ordinals = np.array([pair.ordinal for pair in pairs], np.int64)[usable]
    effect = causal_effect(hits[usable], sizes[usable])
    rates = hits[usable] / sizes[usable]
    before = Side(ordinals, rates[:, 0])
    after = Side(ordinals, rates[:, 1])

    earlier = [each for pair in pairs for each in pair.before]
    said_anyway = sum(each.said_anyway for each in earlier) / max(
        sum(each.continuations for each in earlier), 1
    )
    continuations = sum(each.continuations for side in sides for each in side)
    cause = verdict(effect, association.effect.value, said_anyway)
    return Finding(
        question=Question.CAUSE,
        feature=association.feature,
        side=after,
        other=before,
        outcome=outcome,
        places=places.among(ordinals),
        effect=effect,
        significant=cause == "confirmed",
        columns={
            "cause": cause,
            "idea": int(association.feature.item),
            "association": association.effect.value,
            "model": setup.model,
            "setup": setup,
            "prompt_of": int(pairs[0].ordinal) if names_prompt else None,
            "before": before.mean,
            "after": after.mean,
            "rollouts": len(ordinals),
            "said_anyway": said_anyway,
            "continuations": continuations,
            "unanswered": continuations - sum(each.answered for side in sides for each in side),
        },
    )


def with_verdict(finding: Finding, inputs: IdeaInputs, prefixes: Sequence[PrefixCounts]) -> Finding:
    """A finding of `why`, marked as confirmed or refuted where all of its tests agree on that."""
    assert finding.outcome
    if finding.feature.level is not levels.IDEA or finding.outcome.property not in ANSWER_TARGETS:
        return finding
    # What one of the graph's models does says nothing of another's rollouts.
    chosen = {model_name(inputs.rollouts[at].model) for at in inputs.traces.rows}
    absent = {model_name(each.model) for each in inputs.rollouts} - chosen
    own = [each for each in prefixes if model_name(each.setup.model) not in absent]
    tests = tests_of(finding, idea_places(inputs, finding), inputs, own)
    tests = [each for each in tests if len(each.side) >= FEWEST_ROLLOUTS]
    if not tests:
        return finding
    decided = {each.columns["cause"] for each in tests} - {"open"}
    return replace(
        finding,
        along=tuple(tests),
        remarks=(*finding.remarks, *map(wording.as_a_cause, tests)),
        columns={**finding.columns, "cause": decided.pop() if len(decided) == 1 else "open"},
    )


def model_name(model: str | None) -> str:
    """A model's name without its publisher or folder, which differ from server to server."""
    return (model or "").rstrip("/").rpartition("/")[2].casefold()
