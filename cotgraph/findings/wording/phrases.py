"""What is said of a study's phrases, beside the claim that every finding has."""

from collections.abc import Mapping, Sequence

from cotgraph.findings.finding import Finding, Group, Kind
from cotgraph.findings.wording import claims, terms
from cotgraph.interface import advice, option
from cotgraph.levels import PHRASE
from cotgraph.notes import wording
from cotgraph.stats.intervals import Interval
from cotgraph.text import counted, listed, percent

_NOTICEABLE = 0.06
_PARTS = {
    "reasoning": "the reasoning",
    "response": "the response",
    "call": "a tool call",
    "result": "a tool's result",
}


@wording
def other_wordings(phrases: Sequence[str]) -> str:
    quoted = [f'"{phrase}"' for phrase in phrases]
    return f"Other words that come with it: {', '.join(quoted)}."


@wording
def in_same_rollouts(phrase: str) -> str:
    return f'Nearly the same rollouts have "{phrase}", so the two may be parts of one behaviour.'


@wording
def any_numbers() -> str:
    return "It is counted with any numbers in place of these."


@wording
def usual_wording(phrase: str, count: int, users: int) -> str:
    return f'In {terms.counts(count, users)}, it is part of "{phrase}".'


@wording
def said_elsewhere(part: str, word: str, saying: int, users: int) -> str:
    number = f"{saying:,}" if saying else "None"
    verb = "says" if saying <= 1 else "say"
    return f'{number} of these {users:,} {verb} "{word}" in {_PARTS[part]}.'


@wording
def stands(part: str, position: float) -> str:
    if position < 0.05:
        where = f"at the start of {_PARTS[part]}"
    elif position > 0.93:
        where = f"at the end of {_PARTS[part]}"
    else:
        where = f"in {_PARTS[part]}, {terms.place(position)}"
    return f"It typically first comes {where}."


@wording
def keeps_to_topic(word: str, problems: int, compared: int) -> str:
    return (
        f"Most of its uses are in the {problems:,} of {compared:,} problems whose prompt has "
        f'"{word}".'
    )


@wording
def echoes_prompt(*, is_own: bool) -> str:
    if is_own:
        return "Their own prompt holds it and the others' does not, so they may only be repeating that."
    return "It repeats the prompt, which holds it on both sides."


@wording
def prompted_left_out(count: int) -> str:
    return f"Left out, as their own prompt holds it: {counted(count, 'rollout')}."


@wording
def in_all_problems(sides: Sequence[tuple[int, int]]) -> str:
    first, second = (terms.counts(*side) for side in sides)
    return f"Those counts are of the problems that have both sides. In all, it is {first}, against {second}."


@wording
def goes_with(outcome: Group, effect: Interval, is_relative: bool, is_clear: bool) -> str:
    is_mean = outcome.value is None
    size = terms.gap(effect, points=not is_mean)
    opening = "Within one problem and group, those that have it"
    if is_relative:
        opening = "Relative to the other groups on the same problem, those that have it"
    if not effect.excludes_zero:
        measure = "accuracy" if outcome.property == "correct" else f"their {outcome.property}"
        if outcome.property == "answer":
            measure = f"how often they {terms.outcome(outcome)}"
        return f"{opening} do not clearly differ in {measure}: {size}."
    if not is_clear:
        opening += " may"
    if is_mean:
        return f"{opening} have a {'higher' if effect.value > 0 else 'lower'} {outcome.property}: {size}."
    return f"{opening} {terms.outcome(outcome)} {'more' if effect.value > 0 else 'less'} often: {size}."


def turns_of_speech(findings: Sequence[Finding], most: int = 3) -> list[str]:
    """The claims of the phrases that are only wording, but of several words and plainly more common."""
    lines = []
    for finding in findings:
        feature = finding.feature
        is_wording = feature.level is PHRASE and feature.kind is Kind.WORDING
        if is_wording and finding.significant and finding.effect and " " in feature.text:
            group = finding.favoured.group
            if group and not group.rest and finding.effect.least_size >= _NOTICEABLE:
                lines.append(claims.difference(finding).claim)
    return lines[:most]


@wording
def only_a_lead() -> str:
    return "A lead only: among so many phrases, some come this close by chance. Test it on new rollouts."


@wording
def problems_differ() -> str:
    return "The groups' problems differ too, and may be the cause."


@wording
def try_unpaired() -> str:
    return "The groups share no problems." + advice(
        f"{option('unpaired', True)} compares them all the same, with the problem as the unit."
    )


@wording
def shared_problems(shared: int, problems: int) -> str:
    return (
        f"Only {shared:,} of the {counted(problems, 'problem')} have rollouts on both sides, "
        "and the findings are about those."
    )


@wording
def never_varies(target: str, held: Sequence[str]) -> str:
    alike = f"rollouts of one {listed(held)}" if held else "rollouts"
    return f"Nothing is tested: no two {alike} differ in {target}." + advice(
        f"compare with {option('by', target)} and {option('unpaired', True)} looks across problems."
    )


@wording
def without_part(counts: Mapping[str, int]) -> str:
    lacking = [f"{count:,} have no {part}" for part, count in counts.items() if count]
    return f"A phrase is counted among the rollouts that have its part: {listed(lacking)}."


@wording
def few_problems(count: int) -> str:
    return (
        f"With only {counted(count, 'problem')} to compare, the tests are within them. "
        "A finding is about these problems, and may not hold for others."
    )


@wording
def no_phrase(searched: int, smallest: float | None) -> str:
    text = f"No phrase of substance stands out among the {searched:,} searched."
    if smallest is None:
        return f"{text} These data are too few to show even one that parts the sides wholly."
    share = percent(smallest) if smallest >= 0.01 else f"{smallest:.1%}"
    return (
        f"{text} These data would show, four times in five, one that {share} of one side use and "
        "none of the other. A rarer one could be missed."
    )


@wording
def uses_counted(phrase: str, counts: Mapping[str, tuple[int, int]]) -> str:
    parts = [
        f"in {_PARTS[part]} of {terms.counts(*each)}" for part, each in counts.items() if each[0]
    ]
    if not parts:
        return f'No rollout has "{phrase}". Whole words and punctuation must match; letter case need not.'
    return f'"{phrase}" stands {listed(parts)} rollouts.'


@wording
def hint(sentence: str) -> str:
    """The sentence is a prompt's, so it must not read as a rollout's."""
    return f"That is the answer which only some prompts name, as this one does: {terms.quoted(sentence)}."
