"""The rules of tags: which steps' texts a regular expression or some examples mark."""

import json
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import regex

from cotgraph.data.arrays import Floats
from cotgraph.data.settings import TAG_THRESHOLD, require
from cotgraph.embeddings import Vectors
from cotgraph.errors import InputError
from cotgraph.ingest.language.content import content_words
from cotgraph.interface import option

_WORD_BONUS = 0.5
_SECONDS, _SECONDS_A_TEXT = 3.0, 2e-4


@dataclass(frozen=True, kw_only=True)
class Rule:
    """A step is tagged if its score reaches the threshold. With no regex and no example, the marks
    came from a user's function or table, which is named by `source` and cannot be applied again."""

    regex: str | None = None
    like: Sequence[str] = ()
    unlike: Sequence[str] = ()
    threshold: float = TAG_THRESHOLD
    source: str | None = None

    def __post_init__(self) -> None:
        require("threshold", self.threshold, 0 < self.threshold <= 1, "above 0 and at most 1")
        if not all(isinstance(each, str) and each.strip() for each in (*self.like, *self.unlike)):
            raise InputError(
                f"Each example of {option('like')} and {option('unlike')} is a sentence."
            )

    @classmethod
    def read(cls, text: str) -> "Rule":
        return cls(**json.loads(text))

    def written(self) -> str:
        fields = asdict(self) | ({} if self.like else {"threshold": None})
        return json.dumps({name: each for name, each in fields.items() if each}, ensure_ascii=False)

    def scores(
        self,
        texts: Sequence[str],
        vectors: Callable[[], Vectors],
        embed: Callable[[Sequence[str]], Vectors],
    ) -> Floats:
        if self.regex is not None:
            return _matches(self.regex, texts)
        cosines = vectors() @ embed([*self.like, *self.unlike]).T
        nearest = cosines[:, : len(self.like)].max(axis=1)
        # Examples that share a word are of one thing, and a step like only one of them is of another.
        shared = self._shared_words(texts)
        scores = (
            cosines[:, : len(self.like)].mean(axis=1) + _WORD_BONUS * shared
            if shared.any()
            else nearest
        )
        return np.where(cosines.max(axis=1) > nearest, 0, scores).astype(np.float64)

    def _shared_words(self, texts: Sequence[str]) -> Floats:
        """An embedder gives one word little weight, though it may be all that the examples share."""
        counts = Counter(word for each in self.like for word in set(content_words(each)))
        keys = {word for word, count in counts.items() if count > max(1, len(self.like) / 2)}
        keys -= {word for each in self.unlike for word in content_words(each)}
        found = [bool(keys) and not keys.isdisjoint(content_words(text)) for text in texts]
        return np.array(found, np.float64)


def _matches(source: str, texts: Sequence[str]) -> Floats:
    deadline = time.monotonic() + _SECONDS + _SECONDS_A_TEXT * len(texts)
    try:
        pattern = regex.compile(source, regex.IGNORECASE)
        if pattern.search(""):
            raise InputError(f"{option('regex', source)} matches empty text, and so every step.")
        found = [pattern.search(t, timeout=max(deadline - time.monotonic(), 1e-6)) for t in texts]
    except (regex.error, RecursionError) as error:
        raise InputError(
            f"{option('regex', source)} is not a regular expression: {error}."
        ) from None
    except TimeoutError:
        raise InputError(f"{option('regex', source)} takes too long. Simplify it.") from None
    return np.array([match is not None for match in found], np.float64)
