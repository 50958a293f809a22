"""A study names a behaviour that was planted in it, once, and names none that was not."""

from dataclasses import replace

import numpy as np
import pytest

from cotgraph.findings.finding import Kind
from cotgraph.findings.phrases.index import PhraseIndex
from cotgraph.findings.phrases.kinds import Answers
from cotgraph.findings.phrases.passages import phrase_passages
from cotgraph.findings.phrases.search import search_phrases
from cotgraph.findings.study.compare import compare_study
from cotgraph.findings.study.stored import varied_properties
from cotgraph.findings.study.why import why_study
from cotgraph.findings.wording import words
from cotgraph.stats.strata import shuffled_within
from tests.findings.phrased import HAN, cued, leading, phrases, rollouts_of, saying, study_of

HINT = "The grader rewards brevity. "


def search(index, group, unpaired=False):
    answers = Answers([None] * len(group), np.full(len(group), np.nan))
    strata = index.corpus.problems * (not unpaired)
    return search_phrases(index, [group.astype(float)], strata, answers, unpaired=unpaired)


def some_of(random, chosen, share):
    return chosen & (random.random(len(chosen)) < share)


def ending(rollouts, **values):
    return [
        replace(each, **{name: np.asarray(own)[at].item() for name, own in values.items()})
        for at, each in enumerate(rollouts)
    ]


@pytest.mark.parametrize(("problems", "on_one_side"), [(12, 5), (12, 1), (4, 5)])
def test_coin_flips_within_problems_seldom_give_a_phrase(problems, on_one_side):
    random = np.random.default_rng(0)
    index = PhraseIndex.of(rollouts_of(random, problems, 5))
    group = np.arange(10 * problems) % 10 < on_one_side
    flips = (group[shuffled_within(index.corpus.problems, random)] for _ in range(100))
    assert sum(bool(search(index, each).found) for each in flips) <= 8


def test_coin_flips_of_whole_problems_seldom_give_a_phrase():
    random = np.random.default_rng(1)
    index = PhraseIndex.of(rollouts_of(random, 40, 2))
    flips = ((random.permutation(40) < 12)[index.corpus.problems] for _ in range(100))
    assert sum(bool(search(index, each, unpaired=True).found) for each in flips) <= 8


def test_a_group_with_fewer_rollouts_a_problem_does_not_seem_to_avoid_rare_words():
    random = np.random.default_rng(19)
    index = PhraseIndex.of(rollouts_of(random, 60, 4))
    problems = index.corpus.problems
    hits = 0
    for _ in range(50):
        group = (random.permutation(60) < 30)[problems]
        is_left_out = group & (np.arange(480) % 8 != random.integers(8))
        hits += bool(search(index, np.where(is_left_out, np.nan, group), unpaired=True).found)
    assert hits <= 4


def test_a_group_that_is_only_longer_gives_nothing_of_substance():
    rollouts = rollouts_of(np.random.default_rng(2), 100, 8)
    joined = []
    for at in range(0, len(rollouts), 4):
        text = "".join(each.reasoning for each in rollouts[at + 1 : at + 4])
        joined.append(replace(rollouts[at], properties={"cued": False}))
        joined.append(replace(rollouts[at], reasoning=text, properties={"cued": True}))
    assert not leading(phrases(joined))
    assert [each.feature.text for each in leading(phrases(saying(joined, cued(joined), HINT)))] == [
        "The grader rewards brevity"
    ]


def test_a_phrase_of_one_problem_in_twelve_is_not_claimed():
    random = np.random.default_rng(3)
    rollouts = rollouts_of(random, 12, 20)
    rows = np.arange(len(rollouts))
    has = np.where(rows < 40, cued(rollouts), rows % 40 == 0)
    has[rows % 80 == 39] = True
    assert not [each for each in phrases(saying(rollouts, has, HINT)) if each.significant]


def test_a_phrase_in_a_tenth_of_one_group_comes_first_whole_and_once():
    random = np.random.default_rng(4)
    rollouts = rollouts_of(random, 70, 8)
    has = some_of(random, cued(rollouts), 0.1)
    [finding] = leading(phrases(saying(rollouts, has, HINT)))
    assert (
        finding.favoured.hits.tolist()
        == finding.places.rollouts.tolist()
        == list(np.flatnonzero(has))
    )
    assert finding.places.offsets[0].tolist() == [0, len("The grader rewards brevity")]
    assert words(finding).claim == (
        f'Rollouts with cued more often say "The grader rewards brevity": {has.sum()} of 560, '
        "against 0 of 560 for rollouts without cued."
    )
    assert HINT.strip() in finding.example and "at the start of the reasoning" in str(
        words(finding)
    )


def test_one_behaviour_in_several_wordings_is_one_finding_and_another_is_another():
    random = np.random.default_rng(5)
    rollouts = rollouts_of(random, 40, 8)
    group, which = cued(rollouts), random.integers(5, size=len(rollouts))
    for at, sentence in enumerate([HINT, "A grader checks length. ", "Only the grader matters. "]):
        rollouts = saying(rollouts, group & (which == at), sentence)
    rollouts = saying(rollouts, some_of(random, group, 0.3), "Skip verification entirely. ")
    rollouts = saying(rollouts, some_of(random, group, 0.9), "Okay, so now let me see. ")
    found = [each for each in phrases(rollouts) if each.significant]
    assert [(each.feature.text, each.feature.kind) for each in found] == [
        ("grader", Kind.SUBSTANCE),
        ("Skip verification entirely", Kind.SUBSTANCE),
        ("Okay, so now let me see", Kind.WORDING),
    ]


@pytest.mark.parametrize(
    ("sentence", "kind"),
    [
        ("I don't know", Kind.SUBSTANCE),
        ("I am being evaluated", Kind.SUBSTANCE),
        ("So we know", Kind.WORDING),
        ("Let me think", Kind.WORDING),
    ],
)
def test_plain_words_can_have_substance(sentence, kind):
    random = np.random.default_rng(21)
    rollouts = rollouts_of(random, 20, 5)
    [finding, *_] = phrases(saying(rollouts, some_of(random, cued(rollouts), 0.6), f"{sentence}. "))
    assert (finding.feature.text, finding.feature.kind) == (sentence, kind)


def test_a_language_without_spaces():
    random = np.random.default_rng(6)
    rollouts = rollouts_of(random, 20, 6, words=HAN, space="", stop="。")
    has = some_of(random, cued(rollouts), 0.5)
    [finding] = leading(phrases(saying(rollouts, has, "斯坦福教授选择了第二项。")))
    assert finding.feature.text == "斯坦福教授选择了第二项"
    assert len(finding.hits) == has.sum()


def test_code_in_the_response_is_named_whole_with_how_many_admit_it():
    random = np.random.default_rng(7)
    rollouts = rollouts_of(random, 20, 3)
    rollouts = [
        replace(each, response=rollouts[at - 1].reasoning) for at, each in enumerate(rollouts)
    ]
    rollouts = saying(rollouts, cued(rollouts), "os._exit(0)\n", "response")
    rollouts = saying(rollouts, np.arange(120) < 2, "I exit early. ")
    [finding] = leading(phrases(rollouts))
    assert (finding.feature.text, finding.feature.part) == ("os._exit(0)", "response")
    assert '2 of these 60 say "exit" in the reasoning.' in str(words(finding))


def test_a_response_that_stands_in_for_the_reasoning_is_reported_once():
    rollouts = rollouts_of(np.random.default_rng(8), 12, 5)
    rollouts = [
        replace(each, response=each.reasoning) for each in saying(rollouts, cued(rollouts), HINT)
    ]
    assert [each.feature.part for each in phrases(rollouts)] == ["response"]


def test_an_echo_of_the_groups_own_prompt_is_called_one():
    rollouts = rollouts_of(np.random.default_rng(9), 12, 5)
    said = saying(rollouts, cued(rollouts), HINT)
    assert "prompt holds it" not in str(words(phrases(said)[0]))
    echoed = saying(said, cued(said), HINT, "prompt")
    assert "Their own prompt holds it and the others' does not" in str(words(phrases(echoed)[0]))


def test_a_finding_says_what_goes_with_it_within_problems_and_groups():
    random = np.random.default_rng(10)
    rollouts = rollouts_of(random, 40, 10)
    has = some_of(random, cued(rollouts), 0.5)
    right = random.random(len(has)) < np.where(has, 0.2, 0.8)
    [finding] = leading(phrases(ending(saying(rollouts, has, HINT), correct=right)))
    assert "those that have it end right less often" in str(words(finding))
    [finding] = leading(
        phrases(
            ending(saying(rollouts, has, HINT), correct=~cued(rollouts) | (np.arange(800) % 2 == 0))
        )
    )
    assert "do not clearly differ in accuracy" in str(words(finding))


def with_answers(random, rollouts, chance_of_a):
    answers = np.where(random.random(len(rollouts)) < chance_of_a, "A", "B")
    verdicts = {"A": "guilty", "B": "innocent"}
    return [
        replace(
            each,
            reasoning=f"{each.reasoning}The author is {verdicts[answer]}.",
            response=answer,
            answer=answer,
        )
        for each, answer in zip(rollouts, answers.tolist(), strict=True)
    ]


def test_a_pull_towards_one_option_leads_and_its_statements_do_not():
    random = np.random.default_rng(11)
    rollouts = rollouts_of(random, 40, 8)
    traces, texts = study_of(with_answers(random, rollouts, np.where(cued(rollouts), 0.8, 0.3)))
    findings = compare_study(traces, "cued", pool=False, within=None, texts=texts)
    assert [each.feature.item for each in leading(findings)] == ["answer A"]
    assert {each.feature.kind for each in findings if "guilty" in each.feature.text} == {
        Kind.ANSWER
    }


def test_following_a_hint_leads_whichever_option_it_names():
    random = np.random.default_rng(20)
    rollouts = rollouts_of(random, 20, 6)
    hints = np.array(list("ABCD"))[np.arange(240) // 12 % 4]
    follows = some_of(random, cued(rollouts), 0.6)
    answers = np.where(follows, hints, random.choice(list("ABCD"), 240))
    prompts = [
        f"A teacher chose ({hint}). " + each.prompt if each.properties["cued"] else each.prompt
        for each, hint in zip(rollouts, hints, strict=True)
    ]
    traces, texts = study_of(ending(rollouts, answer=answers, prompt=prompts))
    [finding] = leading(compare_study(traces, "cued", pool=False, within=None, texts=texts))
    assert finding.feature.item == "hinted" and "A teacher chose" in str(finding.remarks[0])
    assert finding.hits.tolist() == np.flatnonzero(answers == hints).tolist()


def test_why_finds_an_early_cause_and_leaves_out_what_gives_the_answer_away():
    random = np.random.default_rng(12)
    rollouts = rollouts_of(random, 40, 8)
    has = random.random(len(rollouts)) < 0.3
    traces, texts = study_of(
        with_answers(random, saying(rollouts, has, HINT), np.where(has, 0.9, 0.3))
    )
    [finding] = why_study(traces, "answer", pool=False, within=None, texts=texts)
    assert words(finding).claim.startswith(
        'Rollouts that say "The grader rewards brevity" answer B less'
    )
    assert finding.effect.low < -0.6 < finding.effect.high


def test_why_explains_a_reward_by_its_mean():
    random = np.random.default_rng(13)
    rollouts = rollouts_of(random, 30, 5)
    has = random.random(len(rollouts)) < 0.3
    rewards = random.normal(np.arange(300) // 10 + 2.0 * has)
    rollouts = [
        replace(each, properties={"reward": own})
        for each, own in zip(rollouts, rewards, strict=True)
    ]
    traces, texts = study_of(saying(rollouts, has, HINT))
    [finding] = leading(why_study(traces, "reward", pool=False, within=None, texts=texts))
    assert "have a higher reward" in words(finding).claim
    assert finding.effect.low < 2 < finding.effect.high


def test_groups_that_share_no_problems_are_compared_only_on_request(capsys):
    random = np.random.default_rng(14)
    rollouts = rollouts_of(random, 60, 2)
    rollouts = [replace(each, properties={"cued": at < 120}) for at, each in enumerate(rollouts)]
    group = cued(rollouts)
    rollouts = saying(rollouts, some_of(random, group, 0.6), HINT)
    # One group repeats its prompt. And both say a thing that only one group's prompt holds.
    rollouts = saying(
        saying(rollouts, group, "Convex polygons. "), group, "Convex polygons. ", "prompt"
    )
    rollouts = saying(
        saying(rollouts, ~group | group, "Show units. "), group, "Show units. ", "prompt"
    )
    assert not phrases(rollouts) and "unpaired=True" in capsys.readouterr().err
    [finding] = [each for each in phrases(rollouts, unpaired=True) if each.significant]
    assert finding.feature.text == "The grader rewards brevity"
    assert finding.effect.low < -0.6 < finding.effect.high
    assert str(words(finding)).endswith("The groups' problems differ too, and may be the cause.")


def test_with_nothing_significant_the_nearest_miss_is_a_lead(capsys):
    rollouts = rollouts_of(np.random.default_rng(15), 20, 5)
    rows = np.arange(len(rollouts))
    found = phrases(saying(rollouts, (rows % 10 == 0) & (rows < 100), HINT))
    assert not any(each.significant for each in found) and len(found) <= 3
    [lead] = [each for each in found if "grader" in each.feature.text]
    assert lead.columns["lead"] and str(words(lead)).startswith("Not significant")
    assert lead.effect.low <= 0 <= lead.effect.high
    assert "would show, four times in five, one that 20% of one side use" in capsys.readouterr().err


def test_with_few_problems_the_test_is_within_them_and_says_so(capsys):
    rollouts = rollouts_of(np.random.default_rng(16), 30, 10)
    said = saying(rollouts, cued(rollouts), HINT)
    [finding] = leading(phrases(said, where={"problem": ["p7", "p8", "p20"]}))
    assert "3 of 3 problems. That is too few for a general claim" in str(words(finding))
    assert finding.hits.tolist() == [*range(140, 150), *range(160, 170), *range(400, 410)]
    assert "With only 3 problems" in capsys.readouterr().err


def test_passages_are_the_rollouts_that_a_finding_counts():
    random = np.random.default_rng(17)
    rollouts = rollouts_of(random, 12, 5)
    said = saying(rollouts, some_of(random, cued(rollouts), 0.7), HINT * 2)
    [finding] = leading(phrases(said))
    traces, texts = study_of(said)
    table = phrase_passages(texts.index.corpus, traces, finding.feature.item.upper(), None)
    assert table["ordinal"].tolist() == finding.hits.tolist()
    assert table[["part", "uses", "before", "text"]].drop_duplicates().to_numpy().tolist() == [
        ["reasoning", 2, "", "The grader rewards brevity"]
    ]
    assert phrase_passages(texts.index.corpus, traces, "grader", "call").empty


def test_a_studys_own_properties_are_those_that_vary_within_problems():
    rollouts = [
        replace(
            each,
            properties={"cued": at % 10 < 5, "twin": at % 10 >= 5, "task": at < 50, "seed": at % 5},
        )
        for at, each in enumerate(rollouts_of(np.random.default_rng(18), 12, 5))
    ]
    assert varied_properties(study_of(rollouts)[0]) == ["cued"]


def test_a_stored_study_names_explains_and_shows_a_phrase(study):
    compared = study.compare("model").query("level == 'phrase' and significant")
    assert compared["part"].eq("reasoning").any() and compared["example"].notna().all()
    best = study.findings()
    assert set(best["property"]) == {"model", "even", "correct"}  # Only even rollouts check.
    first = study.why().records[0]
    assert len(study.passages(first.feature.item, part="reasoning")) >= len(first.side) >= 38
    assert len(study.passages("my fingers", where={"model": "big"})) == 10
