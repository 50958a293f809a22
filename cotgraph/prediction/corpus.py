"""Rollouts and prefixes as the predictors see them: steps, their vectors and their clusters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cotgraph.data.arrays import Ints, RaggedArray, Steps
from cotgraph.data.records import Rollout
from cotgraph.data.settings import BuildSettings
from cotgraph.embeddings import Vectors
from cotgraph.ingest.clusters import cluster_texts
from cotgraph.ingest.clusters.conflicts import Conflicts
from cotgraph.ingest.clusters.pairs import cutoff
from cotgraph.ingest.clusters.similarity import mean_by_label, row_blocks
from cotgraph.ingest.language import clash, parse
from cotgraph.ingest.steps import kinds_of, split_all
from cotgraph.ingest.steps.split import split_steps

UNMATCHED = -1

_CANDIDATES = 4
_CLAIMS_CHECKED = 8


@dataclass(frozen=True)
class Prefixes:
    """One text, to be predicted from after each number of steps in `cuts`."""

    text: str
    steps: Sequence[str]
    ends: Ints
    vectors: Vectors
    clusters: Ints
    cuts: Ints

    def texts(self) -> list[str]:
        return [self.text[: self.ends[cut - 1]] if cut else "" for cut in self.cuts]


@dataclass(frozen=True, eq=False)
class Corpus:
    rollouts: Sequence[Rollout]
    steps: Steps
    settings: BuildSettings
    embed: Callable[[Sequence[str]], Vectors]
    stored_vectors: Callable[[], Vectors] | None = None
    """Those that the graph was built from, which may be inferred."""

    @cached_property
    def vectors(self) -> Vectors:
        return self.stored_vectors() if self.stored_vectors else self.embed(self.steps.texts)

    @cached_property
    def conflicts(self) -> Conflicts:
        check = self.settings.conflict_check
        return Conflicts.among(self.steps.texts, check=check, kinds=kinds_of(self.rollouts))

    @cached_property
    def by_sentences(self) -> "Corpus":
        steps = split_all(self.rollouts, "sentences")
        return Corpus(self.rollouts, steps, replace(self.settings, split="sentences"), self.embed)


class Clustering:
    """The clusters of some of a corpus's rollouts, into which other steps can be placed."""

    def __init__(self, corpus: Corpus, members: Ints, labels: Ints | None = None) -> None:
        """Without `labels`, one for each distinct text, stage 1 runs on the members' steps alone."""
        self.corpus = corpus
        self.members = members
        if labels is not None:
            self.labels = labels

    @cached_property
    def labels(self) -> Ints:
        corpus = self.corpus
        settings = self.corpus.settings
        labels = np.full(len(corpus.steps.texts), UNMATCHED)
        if len(own := np.unique(corpus.steps.wordings.take(self.members).items)):
            labels[own] = cluster_texts(
                corpus.vectors[own],
                corpus.conflicts.take(own),
                settings.threshold,
                settings.memory_gb,
            )
        return labels

    @cached_property
    def count(self) -> int:
        return int(self.labels.max(initial=UNMATCHED)) + 1

    @cached_property
    def by_sentences(self) -> "Clustering":
        return Clustering(self.corpus.by_sentences, self.members)

    def paths(self, rollouts: Ints) -> RaggedArray:
        return self.corpus.steps.wordings.take(rollouts).map(self.labels)

    def of_rollout(self, ordinal: int, cuts: Ints) -> Prefixes:
        corpus = self.corpus
        length = int(cuts.max())
        wordings = corpus.steps.wordings[ordinal][:length]
        steps = [corpus.steps.texts[at] for at in wordings]
        vectors = corpus.vectors[wordings]
        ends = corpus.steps.ends[ordinal][:length]
        text = corpus.rollouts[ordinal].reasoning
        return Prefixes(text[: ends[-1]], steps, ends, vectors, self._place(steps, vectors), cuts)

    def of_texts(self, texts: Sequence[str]) -> list[Prefixes]:
        """Each text as one prefix, split and embedded as the rollouts were."""
        split = [split_steps(text, self.corpus.settings.split) for text in texts]
        steps = [step.text for each in split for step in each]
        vectors = self.corpus.embed(steps) if steps else self.corpus.vectors[:0]
        clusters = self._place(steps, vectors)
        bounds = np.cumsum([0, *map(len, split)])
        return [
            Prefixes(
                text,
                steps[first:end],
                np.array([step.end for step in each], np.int64),
                vectors[first:end],
                clusters[first:end],
                np.array([len(each)]),
            )
            for text, each, first, end in zip(texts, split, bounds, bounds[1:], strict=False)
        ]

    def _place(self, steps: Sequence[str], vectors: Vectors) -> Ints:
        """A known wording's own cluster; else the nearest that is near enough and not in conflict."""
        clusters = np.array([self._known.get(step, UNMATCHED) for step in steps], np.int64)
        new = np.flatnonzero(clusters == UNMATCHED)
        least = cutoff(self.corpus.settings.threshold)
        for block in row_blocks(len(new) if self.count else 0, self.count):
            for at, nearness in zip(new[block], vectors[new[block]] @ self._means.T, strict=True):
                near = np.flatnonzero(nearness >= least)
                near = near[np.argsort(-nearness[near], kind="stable")[:_CANDIDATES]]
                clusters[at] = next(
                    (c for c in near.tolist() if self._agrees(steps[at], c)), UNMATCHED
                )
        return clusters

    def _agrees(self, step: str, cluster: int) -> bool:
        if not self.corpus.settings.conflict_check:
            return True
        commonest = self._wordings[cluster][:_CLAIMS_CHECKED]
        claims = (parse(self.corpus.steps.texts[at]).claim for at in commonest)
        return not any(clash(parse(step).claim, claim) for claim in claims)

    @cached_property
    def _known(self) -> dict[str, int]:
        return dict(zip(self.corpus.steps.texts, self.labels.tolist(), strict=True))

    @cached_property
    def _means(self) -> Vectors:
        # Texts of no cluster gather in row 0.
        return mean_by_label(self.corpus.vectors, self.labels + 1)[1:]

    @cached_property
    def _wordings(self) -> RaggedArray:
        sizes = np.bincount(self.labels + 1)
        return RaggedArray(np.argsort(self.labels, kind="stable"), np.cumsum(sizes))
