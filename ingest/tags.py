"""The rule of a tag: what it looks for, and where."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np
import regex

from cotgraph.data.arrays import Floats
from cotgraph.data.settings import TAG_THRESHOLD, require
from cotgraph.embeddings import Vectors
from cotgraph.errors import InputError
from cotgraph.ingest.language.content import content_words
from cotgraph.interface import option

TagPart: TypeAlias = Literal["reasoning", "response", "call", "result"]

_PLACES = {
    None: "Steps that have",
    "reasoning": "Steps of the reasoning that have",
    "response": "Responses that have",
    "call": "Tool calls that have",
    "result": "Tool results that have",
}
_WORD_BONUS = 0.5
_SECONDS = 3.0
_SECONDS_A_CHARACTER = 2e-6


@dataclass(frozen=True, kw_only=True)
class Rule:
    """One of `regex`, `phrases`, `like` and `source`."""

    regex: str | None = None
    phrases: Sequence[str] = ()
    like: Sequence[str] = ()
    unlike: Sequence[str] = ()
    threshold: float = TAG_THRESHOLD
    source: str | None = None
    """The function, table or file that the marks came from. It cannot be applied again."""
    part: TagPart | None = None
    """Where a regular expression or a phrase is looked for. None is every step."""

    def __post_init__(self) -> None:
        require("threshold", self.threshold, 0 < self.threshold <= 1, "above 0 and at most 1")
        require("part", self.part, self.part in _PLACES, " or ".join(get_args(TagPart)))
        if not (self.is_literal or self.like or self.source):
            raise InputError("A tag needs a rule.")
        if self.part and not self.is_literal:
            raise InputError(f"{option('part')} goes with {option('regex')} or {option('phrase')}.")
        if not all(isinstance(each, str) for each in self.phrases):
            raise InputError(f"Each {option('phrase')} is a text.")
        if not all(isinstance(each, str) and each.strip() for each in (*self.like, *self.unlike)):
            raise InputError(
                f"Each example of {option('like')} and {option('unlike')} is a sentence."
            )

    @classmethod
    def read(cls, text: str) -> "Rule":
        return cls(**json.loads(text))

    def written(self) -> str:
        fields = asdict(self)
        if not self.like:
            del fields["threshold"]
        return json.dumps({name: each for name, each in fields.items() if each}, ensure_ascii=False)

    @property
    def is_literal(self) -> bool:
        """It goes by the letters of a text, and so needs no model."""
        return self.regex is not None or bool(self.phrases)

    def in_words(self) -> str:
        if self.regex is not None:
            return f"{_PLACES[self.part]} a match of the regular expression {self.regex}"
        if self.phrases:
            return f"{_PLACES[self.part]} the phrase {_any_of(self.phrases)}"
        if not self.like:
            return f"Steps from {self.source}"
        words = f"Steps like {_any_of(self.like)}, with a score of {self.threshold:g} or more"
        return f"{words}, unless more like {_any_of(self.unlike)}" if self.unlike else words

    def likeness(self, texts: Sequence[str], vectors: Vectors, examples: Vectors) -> Floats:
        """Each text's score. `examples` are the vectors of `like`, and then of `unlike`."""
        cosines = vectors @ examples.T
        nearest = cosines[:, : len(self.like)].max(axis=1)
        scores = nearest
        # Examples that share a word are of one thing, and a step like only one of them is of
        # another. An embedder gives that word little weight, though it may be all that they share.
        if shared := self._shared_words():
            has_word = np.array([not shared.isdisjoint(content_words(text)) for text in texts])
            scores = cosines[:, : len(self.like)].mean(axis=1) + _WORD_BONUS * has_word
        return np.where(cosines.max(axis=1) > nearest, 0, scores).astype(np.float64)

    def _shared_words(self) -> set[str]:
        counts = Counter(word for each in self.like for word in set(content_words(each)))
        shared = {word for word, count in counts.items() if count > max(1, len(self.like) / 2)}
        return shared - {word for each in self.unlike for word in content_words(each)}


def regex_matches(source: str, texts: Sequence[str]) -> list[list[tuple[int, int]]]:
    """The start and end of each match in each text, in any letter case."""
    deadline = time.monotonic() + _SECONDS + _SECONDS_A_CHARACTER * sum(map(len, texts))
    found = []
    try:
        pattern = regex.compile(source, regex.IGNORECASE)
        if pattern.search(""):
            raise InputError(f"{option('regex', source)} matches empty text, and so everything.")
        for text in texts:
            matches = pattern.finditer(text, timeout=max(deadline - time.monotonic(), 1e-6))
            found.append([match.span() for match in matches])
    except (regex.error, RecursionError) as error:
        raise InputError(
            f"{option('regex', source)} is not a regular expression: {error}."
        ) from None
    except TimeoutError:
        raise InputError(f"{option('regex', source)} takes too long. Simplify it.") from None
    return found


def _any_of(texts: Sequence[str]) -> str:
    return " or ".join(f'"{text}"' for text in texts)
