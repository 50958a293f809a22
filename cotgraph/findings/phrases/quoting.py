"""A phrase in words that mean something: grown from a stub, as it is written, and in a sentence."""

from collections import Counter
from dataclasses import replace

import numpy as np

from cotgraph.findings.phrases.kinds import content_of, has_loose_end, is_lone_word, word_count
from cotgraph.findings.phrases.tokens import NUMBER, STOPS, Phrase, is_word, tokens
from cotgraph.findings.phrases.uses import Uses
from cotgraph.ingest.language.words import FUNCTION_WORDS

_NEARLY_ALL = 0.93
_MOST_WORDS = 9
_MOST_TOKENS = 24
_LONGEST_EXAMPLE = 220
_BRACKETS = (("(", ")"), ("[", "]"), ("{", "}"), ("<", ">"))
_WEAK_ENDS = FUNCTION_WORDS | {"\\", "^", NUMBER}
_WEAK_STARTS = frozenset(
    ["'s", "'d", "'m", "'ll", "'re", "'ve", *tokens("^ is are was of to and or that")]
)
_JOINING = frozenset(",;:-—=+*/|#，、；：")


def is_stub(uses: Uses) -> bool:
    """It says too little by itself. A lone word says enough if it parts most of the rollouts."""
    phrase = uses.phrase
    if not content_of(uses) or word_count(phrase) < 1 or has_loose_end(phrase):
        return True
    return is_lone_word(phrase) and uses.gap < 0.5


def grown(seed: Uses, fewest: float = 0.0) -> Uses:
    """The longest wording that keeps nearly all of the difference; for a stub, less of it.

    `fewest` is the least share of the difference that would still pass the test.
    """
    uses = _extended(seed, max(_share_to_keep(seed), fewest) * seed.gap)
    gains_little = is_lone_word(uses.phrase) and uses.gap < _NEARLY_ALL * seed.gap
    return seed if gains_little and uses.one_sidedness < seed.one_sidedness + 0.1 else uses


def usual_wording(stub: Uses) -> Uses | None:
    """A fuller wording that a good part of its uses have, too few though they are to be tested."""
    uses = _extended(stub, 0.3 * stub.gap)
    return None if is_lone_word(uses.phrase) or uses.numbers == stub.numbers else uses


def _extended(seed: Uses, least: float) -> Uses:
    uses = seed
    added_before = 0
    while word_count(uses.phrase) < _MOST_WORDS and len(uses.numbers) < _MOST_TOKENS:
        options = [(longer, offset) for offset in (-1, 1) if (longer := _longer(uses, offset))]
        longer, offset = max(options, key=lambda option: option[0].gap, default=(None, 0))
        if longer is None or longer.gap < least:
            break
        uses = longer
        added_before += offset < 0
    first, end = _trimmed(uses.phrase, added_before, added_before + len(seed.numbers))
    return replace(seed, numbers=uses.numbers[first:end])


def _share_to_keep(seed: Uses) -> float:
    if not is_stub(seed):
        return _NEARLY_ALL
    if not (content_of(seed) and is_lone_word(seed.phrase)):
        return 0.5
    # A word that only these rollouts use is worth counting whole. A common one needs its company.
    return 0.8 if seed.one_sidedness > 0.95 else 0.3


def _longer(uses: Uses, offset: int) -> Uses | None:
    """With the token that most often stands before it (-1) or after it (1)."""
    beside = uses.ours - 1 if offset < 0 else uses.ours + len(uses.numbers)
    neighbours = uses.stream.tokens[beside]
    neighbours = neighbours[neighbours >= len(STOPS)]
    if not len(neighbours):
        return None
    token = int(np.bincount(neighbours).argmax())
    return replace(uses, numbers=(token, *uses.numbers) if offset < 0 else (*uses.numbers, token))


def _trimmed(phrase: Phrase, seed_first: int, seed_end: int) -> tuple[int, int]:
    """The bounds of a phrase without the loose ends that it has gained."""
    first = 0
    end = len(phrase)
    while True:
        kept = phrase[first:end]
        if end > seed_end and (kept[-1] in _WEAK_ENDS or _dangles(kept, -1)):
            end -= 1
        elif first < seed_first and _starts_weakly(kept):
            first += 1
        else:
            return first, end


def _starts_weakly(phrase: Phrase) -> bool:
    if phrase[0] == "\\":  # It opens a LaTeX command, or only a bracket.
        return not is_word(phrase[1])
    return phrase[0] in _WEAK_STARTS or _dangles(phrase, 0)


def _dangles(phrase: Phrase, at: int) -> bool:
    token = phrase[at]
    if token in ('"', "'", "`", "$"):
        return phrase.count(token) % 2 == 1
    for opening, closing in _BRACKETS:
        if token in (opening, closing):
            faces_inward = token == (opening if at == 0 else closing)
            return not faces_inward or phrase.count(opening) != phrase.count(closing)
    return token in _JOINING


def written(uses: Uses) -> str:
    """The phrase as these rollouts most often write it; if its numbers vary, as its example does."""
    positions = [_typical(uses)] if numbers_vary(uses) else uses.sample(40).tolist()
    forms = (uses.stream.written(at, at + len(uses.numbers) - 1) for at in positions)
    return " ".join(Counter(forms).most_common(1)[0][0].split())


def numbers_vary(uses: Uses) -> bool:
    """Whether the numbers in it differ between uses, so that its written form is only an instance."""
    offsets = [at for at, token in enumerate(uses.phrase) if token == NUMBER]
    forms = {
        tuple(uses.stream.written(position + at, position + at) for at in offsets)
        for position in (uses.sample(200).tolist() if offsets else ())
    }
    return len(forms) > 1


def _typical(uses: Uses) -> int:
    """The position of the use whose sentence is most like the others', and of a readable length."""
    stream = uses.stream
    sample = uses.sample(300).tolist()
    bounds = [uses.sentence_around(position) for position in sample]
    vocabulary = uses.corpus.vocabulary
    words = [
        {number for number in stream.tokens[first:end].tolist() if is_word(vocabulary[number])}
        for first, end in bounds
    ]
    counts = Counter(number for each in words for number in each)
    rarity = {number: np.log(len(stream.tokens) / stream.uses[number]) for number in counts}

    def typicality(at: int) -> float:
        first, end = bounds[at]
        shared = sum(rarity[number] * (counts[number] - 1) for number in words[at])
        is_readable = stream.ends[end] - stream.starts[first] <= _LONGEST_EXAMPLE
        return float(shared / np.sqrt(len(words[at]) + 3)) * (1 if is_readable else 0.3)

    return int(sample[max(range(len(sample)), key=typicality)])


def example(uses: Uses) -> tuple[int, str]:
    """A rollout, and its typical sentence with the phrase, letter for letter."""
    stream = uses.stream
    position = _typical(uses)
    row = int(stream.rows(np.array([position]))[0])
    first, last = uses.sentence_around(position)
    sentence = uses.corpus.phrase(stream.tokens[first:last].tolist())
    if word_count(sentence) < word_count(uses.phrase) + 2:  # As a line of code: it needs company.
        first = uses.sentence_around(max(first - 1, stream.bounds[row]))[0]
        last = uses.sentence_around(min(last + 1, stream.bounds[row + 1] - 1))[1]
    end = position + len(uses.numbers) - 1
    while stream.ends[last] - stream.starts[first] > _LONGEST_EXAMPLE and (first, last) != (
        position,
        end,
    ):
        if position - first > (last - end) / 2:
            first += 1
        else:
            last -= 1
    return row, stream.written(first, last).strip()
