"""What the role classifier reads of a sentence: its terms, and how it stands to its rollout.

A sentence's features depend on its own rollout alone. Words are held as hashes in arrays, since
scikit-learn's own tokeniser is too slow for a large study.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cotgraph.data.arrays import Floats, Ints, RaggedArray
from cotgraph.ingest.roles.sentences import matches

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?|\d+(?:\.\d+)?|[=?:]")
_OPENING_WORDS = 3
_OPENING_SENTENCES = 3
_MIXER = 1_000_000_007

# Ways of speaking that the examples are too few to teach word by word. The fit weighs them.
_PHRASES = {
    "intends": r"let me|let's|let us|i'll|we'll|i will|we will|(?:i|we) (?:\w+ )?(?:should|need to|can)",
    "checks": r"check\w*|verif\w+|confirm\w*|validate|test|make sure|ensure"
    r"|re-?(?:read|examine|compute|calculate)",
    "agrees": r"(?:that|this|which|it|both)(?:'s| \w+){0,2} (?:correct|right|works|matches|agrees?"
    r"|consistent|holds|fine|reasonable|valid|good)|makes sense|same (?:result|answer|as before)"
    r"|as (?:expected|before)|confident|seems? (?:correct|right|okay|fine)|^(?:yes|yep|good|indeed)",
    "stops": r"^(?:\w+,? ){0,2}(?:wait|hold on|hang on|oops|actually|no)",
    "wonders": r"^(?:\w+,? ){0,2}(?:maybe|perhaps|alternatively|what if|what about|unless|or)",
    "is lost": r"not (?:\w+ )?(?:sure|certain|right)|confus\w+|unsure|unclear|stuck|strange|tricky"
    r"|(?:a|my) mistake|i (?:\w+ )?(?:missed|missing|misread|forgot|messed|wrong)|can't be|reconsider",
    "quotes": r"(?:question|problem|user|prompt|task)(?: \w+){0,2} (?:says?|asks?|asking|states?|wants?)"
    r"|(?:we're|we are|i'm|i am) (?:given|told|asked)|(?:options|choices) are|(?:question|problem|task) is",
    "answers": r"answer(?: \w+)? (?:is|be)|final answer|boxed|^answer|(?:go|going|stick) with",
    "infers": r"^(?:so|therefore|thus|hence|then|which|that means|this means)",
}


class Features(NamedTuple):
    terms: Ints
    """The hash of every word, pair of words and opening."""
    sentences: Ints
    """The sentence of each term."""
    context: Floats
    """A row a sentence."""


def features_of(texts: Sequence[str], of_rollout: RaggedArray, prompts: Sequence[str]) -> Features:
    """`of_rollout` has the numbers of each rollout's sentences, and `prompts` its prompt or ""."""
    words = _words(texts)
    pairs = _pairs(words)
    opens = words.places < _OPENING_WORDS
    # An opening word is another term than the same word further on.
    openings = words.items[opens] + 1 + words.places[opens]
    context = [
        *_overlap(texts, words, of_rollout, prompts),
        np.exp(-of_rollout.places / 3),
        np.exp((of_rollout.places + 1 - of_rollout.lengths[of_rollout.owners]) / 2),
        np.log1p(words.lengths) / 4,
    ]
    plain = pa.array([text.replace("’", "'") for text in texts], pa.large_string())
    for phrase in _PHRASES.values():
        said = matches(plain, rf"\b(?:{phrase})\b")
        said_before = np.roll(said, 1) & (of_rollout.places > 0)
        context += [said / 2, said_before / 4]
    return Features(
        np.concatenate([words.items, pairs.items, openings]),
        np.concatenate([words.owners, pairs.owners, words.owners[opens]]),
        np.column_stack(context),
    )


def _overlap(
    texts: Sequence[str], words: RaggedArray, of_rollout: RaggedArray, prompts: Sequence[str]
) -> list[Floats]:
    """The shares of a sentence's words and word pairs that its prompt has.

    Most reasoning opens by saying the problem again, so its opening stands in for a missing prompt.
    """
    problems = [
        prompt or " ".join(texts[start : min(start + _OPENING_SENTENCES, end)])
        for prompt, (start, end) in zip(prompts, pairwise(of_rollout.bounds), strict=True)
    ]
    problem_of, distinct = pd.factorize(np.array(problems, object))
    problem_of = problem_of[of_rollout.owners]
    given = _words(distinct.tolist())
    no_prompt = np.array([not prompt for prompt in prompts])[of_rollout.owners]
    stands_in = no_prompt & (of_rollout.places < _OPENING_SENTENCES)
    return [
        _share_given(_content(words), _content(given), problem_of) * ~stands_in,
        _share_given(_pairs(words), _pairs(given), problem_of) * ~stands_in,
        stands_in.astype(float),
    ]


def _words(texts: Sequence[str]) -> RaggedArray:
    pieces = pc.ascii_split_whitespace(pa.array(texts, pa.large_string()))
    encoded = pc.dictionary_encode(pc.list_flatten(pieces))
    # Pieces such as "Wait," repeat, so each distinct one is read once.
    distinct = encoded.dictionary.to_pylist()
    words = [_WORD.findall(piece.casefold().replace("’", "'")) for piece in distinct]
    flat = ["0" if word[0].isdigit() else word for each in words for word in each]
    hashes = pd.util.hash_array(np.array(flat, object)).view(np.int64)
    of_piece = RaggedArray(hashes, np.cumsum([0, *map(len, words)]))
    found = of_piece.take(np.asarray(encoded.indices))
    return RaggedArray(found.items, found.bounds[np.asarray(pieces.offsets)])


def _pairs(words: RaggedArray) -> RaggedArray:
    _, first, second = words.pairs()
    bounds = np.concatenate([[0], np.cumsum(np.maximum(words.lengths - 1, 0))])
    return RaggedArray(first * _MIXER + second, bounds)


def _content(words: RaggedArray) -> RaggedArray:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    kept = ~pd.Index(words.items).isin(_words(list(ENGLISH_STOP_WORDS)).items)
    return RaggedArray(words.items[kept], RaggedArray.where(kept, words).bounds)


def _share_given(terms: RaggedArray, given: RaggedArray, prompt_of: Ints) -> Floats:
    """The share of each sentence's terms that are among those of its own prompt."""
    held = pd.Index(terms.items + prompt_of[terms.owners]).isin(given.items + given.owners)
    return np.bincount(terms.owners[held], minlength=len(terms)) / (terms.lengths + 2)
