"""Whether a phrase has substance, is a mere turn of speech, or states the answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Floats, Ints
from cotgraph.findings.finding import Kind
from cotgraph.findings.phrases.corpus import CALL, RESPONSE, RESULT
from cotgraph.findings.phrases.tokens import NUMBER, Phrase, is_unspaced, is_word, tokens
from cotgraph.findings.phrases.uses import Split, Uses
from cotgraph.ingest.language.content import stem
from cotgraph.ingest.language.statements import last_first
from cotgraph.ingest.language.words import FUNCTION_WORDS

_TURNS_OF_SPEECH = """
    can't don't doesn't didn't isn't aren't wasn't won't wouldn't couldn't shouldn't let okay ok
    alright hmm oh ah wait well yes yeah right actually really quite very much many more most less
    few several such own same other another different either neither whatever although though
    whereas until once upon within through throughout across along up down out off back above below
    etc eg ie often usually typically generally simply basically essentially especially
    specifically specific particular directly exactly clearly likely probably possibly finally
    additionally furthermore moreover similarly consequently accordingly respectively indeed rather
    alternatively due despite regarding according analyze explain describe
    write method approach process
    further initially currently first second third next last final one two three
    something anything nothing everything thing way bit kind sort like
    get got go going come take make made use using used need want try see look say said tell note
    know give given provide find found determine identify obtain follow start begin continue
    proceed consider perform apply involve include show seem become keep put set based mean
    step answer question problem result number case part point form
    text frac dfrac cdot boxed sqrt mathbf mathrm quad rightarrow div
"""
_CHINESE_TURNS = (
    "的了是在和与也就都而但并或我你他她它们这那个些有不没很还又再因此所以为"
    "如果么吗呢吧啊嗯好然后现首先其次最可能要需让来看一下对于从到把被"
)
_WORDING = frozenset(map(stem, [*FUNCTION_WORDS, *_TURNS_OF_SPEECH.split(), *_CHINESE_TURNS]))
_OPENERS = frozenset(
    ["think", "solve", "solving", "tackle", "break", "figure", "evaluate", "value"]
)
"""Only in these forms: "the user thinks" and "I am being evaluated" say something."""
_DENIAL = re.compile(r"not|cannot|unable|\w+n't")
_KNOWING = frozenset(
    ["know", "find", "determine", "tell", "provide", "identify", "answer", "solve"]
)
_LOOSE_ENDS = frozenset(
    tokens("a an the of to in on at for from by with as and or but that is are was were be i we it")
)
_EVERYWHERE = 0.6
_RARE = 0.03
_SAMPLE = 30


@dataclass(frozen=True)
class Answers:
    """How each rollout of a corpus ended."""

    values: Sequence[str | None]
    correct: Floats
    """1, 0, or not a number."""
    are_explained: bool = False
    """The split is by the outcome, so that even an answer which is never right gives it away."""

    @classmethod
    def of(cls, rollouts: pd.DataFrame, *, are_explained: bool = False) -> "Answers":
        values = [each if isinstance(each, str) else None for each in rollouts["answer"]]
        return cls(values, rollouts["correct"].to_numpy(float, na_value=np.nan), are_explained)

    @cached_property
    def codes(self) -> Ints:
        return pd.factorize(np.array(self.values, object))[0] + 1


def may_have_content(token: str) -> bool:
    """By the word alone: it is no function word, number, lone letter or turn of speech."""
    if token == NUMBER or not is_word(token) or (len(token) == 1 and token.isascii()):
        return False
    return stem(token) not in _WORDING and token not in _OPENERS


def admitted(phrase: Phrase) -> list[str]:
    """The words of knowing that follow a denial. "We know" is a turn of speech; "I don't know" is not."""
    return [
        word
        for at, word in enumerate(phrase)
        if word in _KNOWING and any(map(_DENIAL.fullmatch, phrase[max(at - 2, 0) : at]))
    ]


def content_of(uses: Uses) -> list[str]:
    """A phrase's words that name something."""
    known = uses.split.names_something
    for number, token in zip(uses.numbers, uses.phrase, strict=True):
        if (uses.part, number) not in known:
            alone = replace(uses, numbers=(number,))
            known[uses.part, number] = may_have_content(token) and not _is_given(alone)
    words = [uses.corpus.vocabulary[each] for each in uses.numbers if known[uses.part, each]]
    return words + admitted(uses.phrase)


def _is_given(word: Uses) -> bool:
    """The language or the problem calls for this word, whoever writes.

    In any language, a word that most rollouts of the other side have too is a function word, or
    the task's own. And a word from the prompts of one kind of problem is only its topic.
    """
    if word.split.shares[1] @ word.has > _EVERYWHERE:
        return True
    return repeats_prompt(word) and (word.split.unpaired or word.topic is not None)


def repeats_prompt(uses: Uses) -> bool:
    """Most who use it have it in their prompt, and it is not what sets their prompts apart."""
    shares = uses.split.shares
    prompted = uses.corpus.in_prompt(uses.phrase)
    ours, theirs = shares @ prompted
    is_echo = shares[0] @ (uses.has & prompted) > shares[0] @ uses.has / 2
    return bool(is_echo and (uses.split.unpaired or theirs >= ours / 2))


def has_loose_end(phrase: Phrase) -> bool:
    return phrase[-1] in _LOOSE_ENDS


def is_lone_word(phrase: Phrase) -> bool:
    return word_count(tuple(each for each in phrase if each not in _LOOSE_ENDS)) <= 1


def word_count(phrase: Phrase) -> float:
    """Two characters of a script without spaces count as a word, and numbers do not count."""
    return sum(
        0.5 if is_unspaced(each) else 1 for each in phrase if is_word(each) and each != NUMBER
    )


def kind_of(uses: Uses, answers: Answers) -> Kind:
    content = content_of(uses)
    if uses.part not in (CALL, RESULT) and _states_answer(uses, content, answers):
        graded = answers.correct[uses.has & ~np.isnan(answers.correct)]
        # To give up with the same words in many problems is a behaviour.
        is_never_right = len(graded) > 0 and graded.mean() < 0.02
        if answers.are_explained or not (content and is_never_right):
            return Kind.ANSWER
    words = word_count(uses.phrase)
    # A tool's own messages are long and fixed. Single words only tell which text was fetched.
    if not content or words < (3 if uses.part == RESULT else 1):
        return Kind.WORDING
    if answers.are_explained:
        return Kind.SUBSTANCE
    # What the other side says too, only somewhat less, is a matter of taste.
    words_of_prompt = all(
        repeats_prompt(replace(uses, numbers=tuple(uses.corpus.numbers((word,)))))
        for word in content
    )
    if words_of_prompt:
        times_as_often = 9
    elif len(content) == 1:
        times_as_often = 3
    else:
        times_as_often = 2
    ours, theirs = uses.split.shares @ uses.has
    if ours < _RARE:
        times_as_often = 9
    return Kind.SUBSTANCE if ours >= times_as_often * theirs else Kind.WORDING


def _states_answer(uses: Uses, content: list[str], answers: Answers) -> bool:
    """It spells the answer out, only frames it, or comes at the end and merely goes with it."""
    stream = uses.stream
    sample = uses.sample(_SAMPLE)
    rows = stream.rows(sample)
    stating = 0
    for position, row in zip(sample.tolist(), rows.tolist(), strict=True):
        answer = answers.values[row]
        if answer is None or not set(content) <= set(tokens(answer)):
            continue
        sentence = stream.written(*uses.sentence_around(position))
        written = stream.written(position, position + len(uses.numbers) - 1)
        is_all_of_it = uses.part == RESPONSE and stream.lengths[row] < 2 * len(tokens(answer)) + 10
        stating += is_all_of_it or names_answer(written, answer) or bool(last_first(sentence))
    if stating > len(sample) / 2:
        return True
    ends = stream.bounds[uses.rows + 1] - 1
    is_early = (stream.sentences(ends) - uses.sentences > 2) & (
        ends - uses.positions > 0.2 * stream.lengths[uses.rows]
    )
    is_late = uses.split.gap(uses.having(is_early)) < 0.5 * uses.gap
    return is_late and _gap_at_same_answer(uses, answers) < 0.4 * uses.gap


def names_answer(text: str, answer: str) -> bool:
    """Letter case tells the option A from the article, except at the start of a sentence."""
    flags = re.IGNORECASE if len(answer) > 1 else re.NOFLAG
    text = re.sub(r"^\W*[AI] (?=\w)", "", text)
    return bool(re.search(rf"(?<![A-Za-z\d]){re.escape(answer)}(?![A-Za-z\d]|[.,]\d)", text, flags))


def _gap_at_same_answer(uses: Uses, answers: Answers) -> float:
    split = uses.split
    taking_part = split.weights != 0
    cells = pd.factorize((split.strata * (answers.codes.max() + 1) + answers.codes)[taking_part])[0]
    side = split.these[taking_part].astype(float)
    weights = np.zeros(len(taking_part))
    weights[taking_part] = side - (np.bincount(cells, side) / np.bincount(cells))[cells]
    if np.count_nonzero(weights) < 0.1 * taking_part.sum():
        return 0.0
    return Split(weights, split.strata).gap(uses.has)
