"""Opposite steps in one cluster, such as "The set is open." and "The set is closed.".

No list holds every field's opposites, so a graph's own are found. Where the members of a cluster
put different words in one place, the local judge reads each of two such steps beside itself with
the other's word. If it finds a contradiction both times, the words conflict.
"""

from collections import defaultdict
from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import combinations, compress
from typing import NamedTuple

import numpy as np
import pandas as pd
import regex

from cotgraph.data.arrays import Ints, RaggedArray
from cotgraph.data.settings import BuildSettings
from cotgraph.embeddings import Vectors
from cotgraph.embeddings.entailment import contradicts
from cotgraph.ingest.clusters import cluster_texts
from cotgraph.ingest.clusters.conflicts import Conflicts
from cotgraph.ingest.language.content import content_words, stem
from cotgraph.ingest.language.opposites import differ_by_prefix
from cotgraph.ingest.language.words import denies

_MOST_JUDGED = 300
_MOSTLY_SWAPPED = 0.5
_WORDS_A_PLACE = 6
_LONGEST_READ = 400
_TOKEN = regex.compile(r"\\?[\p{L}\d]+(?:['’]\p{L}+)?")
_PREPOSITIONS = frozenset(["before", "after", "above", "below", "over", "under", "up", "down"])


class Swap(NamedTuple):
    """Two words that members of some clusters put in one place, and a short step with each."""

    word: str
    other: str
    text: str
    other_text: str
    clusters: Ints


def separate_opposites(
    texts: Sequence[str],
    vectors: Vectors,
    conflicts: Conflicts,
    labels: Ints,
    skipped: Container[str],
    settings: BuildSettings,
) -> tuple[Ints, Conflicts]:
    """The clusters with those that hold opposites clustered again, and the conflicts with theirs.

    `skipped` are texts that claim nothing, such as tool calls.
    """
    conflicts, mixed = find_opposites(texts, conflicts, labels, skipped, settings)
    members = np.flatnonzero(np.isin(labels, mixed))
    if not len(members):
        return labels, conflicts
    parts = cluster_texts(
        vectors[members], conflicts.take(members), settings.threshold, settings.memory_gb
    )
    labels = labels.copy()
    labels[members] = labels.max() + 1 + parts
    return np.unique(labels, return_inverse=True)[1], conflicts


def find_opposites(
    texts: Sequence[str],
    conflicts: Conflicts,
    labels: Ints,
    skipped: Container[str],
    settings: BuildSettings,
) -> tuple[Conflicts, Ints]:
    """The conflicts with those between opposite words, and the clusters that hold such a pair."""
    if not settings.conflict_check:
        return conflicts, np.zeros(0, np.int64)
    words = _words(["" if text in skipped else text for text in texts], labels)
    judged = 0 if settings.judge == "none" else min(_MOST_JUDGED, settings.judge_limit)
    stems = words.groupby("stem").indices
    owners = words["text"].to_numpy()
    sides: dict[int, set[tuple[int, int]]] = defaultdict(set)
    mixed = [np.zeros(0, np.int64)]
    for contrast, swap in enumerate(_opposites(_swaps(words, texts), judged)):
        first, second = (owners[stems[stem(word)]] for word in (swap.word, swap.other))
        # A step that has both words takes neither side.
        first, second = np.setdiff1d(first, second), np.setdiff1d(second, first)
        with_both = np.intersect1d(labels[first], labels[second])
        # Words that mostly meet in other ways, as "cousins" and "total" do, are no opposites there.
        if len(swap.clusters) < _MOSTLY_SWAPPED * len(with_both):
            with_both = swap.clusters
            first, second = (each[np.isin(labels[each], with_both)] for each in (first, second))
        mixed.append(with_both)
        for side, takers in enumerate((first, second)):
            for text in takers.tolist():
                sides[text].add((contrast, side))
    taken = {text: frozenset(each) for text, each in sides.items()}
    return conflicts.with_sides(taken), np.unique(np.concatenate(mixed))


def _opposites(swaps: list[Swap], judged: int) -> list[Swap]:
    """Prefixes decide where they can. The judge reads the first `judged` of the other swaps."""
    by_prefix = [swap for swap in swaps if differ_by_prefix(swap.word, swap.other)]
    unsure = [swap for swap in swaps if not differ_by_prefix(swap.word, swap.other)][:judged]
    if not unsure:
        return by_prefix
    forward = contradicts([_reworded(swap.text, swap.word, swap.other) for swap in unsure])
    likely = list(compress(unsure, forward))
    backward = contradicts([_reworded(swap.other_text, swap.other, swap.word) for swap in likely])
    return by_prefix + list(compress(likely, backward))


def _reworded(text: str, word: str, other: str) -> tuple[str, str]:
    text = text[:_LONGEST_READ]
    return text, regex.sub(rf"(?fi)\b{word}\b", other, text)


def _words(texts: Sequence[str], labels: Ints) -> pd.DataFrame:
    """A row for each word that may have an opposite, with the place that it fills.

    `before` and `after` are its neighbours, and `among` is a hash of the step's other such words.
    """
    tokens = [_TOKEN.findall(text[:_LONGEST_READ].casefold()) for text in texts]
    codes, distinct = pd.factorize(np.array([token for each in tokens for token in each], object))
    row = RaggedArray(codes, np.cumsum([0, *map(len, tokens)]))
    stems = np.array([_stem_if_telling(token) for token in distinct], object)
    before = np.where(row.places > 0, np.roll(codes, 1), -1)
    after = np.where(np.roll(row.places, -1) > 0, np.roll(codes, -1), -1)
    telling = (stems != "")[codes]
    owners = row.owners[telling]
    kept = codes[telling]
    hashes = pd.util.hash_array(stems).view(np.int64)[kept]
    totals = np.zeros(len(texts), np.int64)
    np.add.at(totals, owners, hashes)
    return pd.DataFrame(
        {
            "text": owners,
            "length": row.lengths[owners],
            "cluster": labels[owners],
            "word": pd.Categorical.from_codes(kept, pd.Index(distinct)),
            "stem": pd.Series(stems, dtype="category").array.take(kept),
            "before": before[telling],
            "after": after[telling],
            "among": totals[owners] - hashes,
        }
    )


@lru_cache(maxsize=100_000)
def _stem_if_telling(token: str) -> str:
    """Numbers, options and denials have rules of their own, and talk about the work has no side."""
    if token in _PREPOSITIONS or (token.isalpha() and content_words(token) and not denies(token)):
        return stem(token)
    return ""


def _swaps(words: pd.DataFrame, texts: Sequence[str]) -> list[Swap]:
    """Each pair of words that fill one place in a cluster, those that do so most often first."""
    found = []
    words = words.sort_values("length", kind="stable")
    for place in combinations(["before", "after", "among"], 2):
        key = ["cluster", *place]
        fillers = words.drop_duplicates([*key, "stem"])
        fillers = fillers[fillers.duplicated(key, keep=False)].groupby(key).head(_WORDS_A_PLACE)
        found.append(fillers.merge(fillers, on=key, suffixes=("", "_other")))
    pairs = pd.concat(found)
    pairs = pairs[pairs["stem"].cat.codes < pairs["stem_other"].cat.codes]
    pairs = pairs.assign(length=pairs["length"] + pairs["length_other"])
    pairs = pairs.sort_values(["length", "text", "text_other"])
    rows = pairs[["word", "word_other", "text", "text_other"]].to_numpy()
    clusters = pairs["cluster"].to_numpy()
    swaps = []
    of_pair = pairs.groupby(["stem", "stem_other"]).indices.values()
    for places in sorted(of_pair, key=lambda places: (-len(places), places[0])):
        word, other, text, other_text = rows[places[0]]
        swaps.append(Swap(word, other, texts[text], texts[other_text], np.unique(clusters[places])))
    return swaps
