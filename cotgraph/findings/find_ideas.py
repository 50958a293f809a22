"""Finding a graph's ideas. No rule here looks at how a rollout ends."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from cotgraph.data.arrays import Bools, Ints, RaggedArray, Steps
from cotgraph.data.records import Rollout
from cotgraph.embeddings import Vectors
from cotgraph.embeddings.entailment import entails
from cotgraph.findings.ideas import RADII, Idea, Ideas
from cotgraph.findings.parsed_texts import ParsedTexts
from cotgraph.ingest.clusters.similarity import row_blocks, sum_by_label, unit
from cotgraph.ingest.language.content import has_formula

_MOST_SEEDS = 2000
_MOST_READ = 200
_IDS_A_SEED = 10
_MARGIN = 0.02
"""How far a cosine may differ between processors, or between exact and inferred vectors."""
_MOST_DENIALS_JUDGED = 100


def find_ideas(
    rollouts: Sequence[Rollout], steps: Steps, paths: RaggedArray, vectors: Vectors
) -> Ideas:
    """`vectors` are overwritten, as a copy would double the memory that a large graph takes."""
    texts = ParsedTexts(rollouts, steps)
    space = _Space(steps, paths, vectors, texts)
    by_members: dict[bytes, Idea] = {}
    for idea in space.widened_seeds():
        same = by_members.setdefault(idea.members.tobytes(), idea)
        if idea.steadiness > same.steadiness:
            by_members[idea.members.tobytes()] = same._replace(steadiness=idea.steadiness)
    found = [*by_members.values(), *_expressions(space.seeds, space.commonest, texts)]
    return Ideas.of(found, texts.states_answer, texts.says_something & ~texts.restates)


class _Space:
    """A graph's texts and clusters as vectors, less what all steps of its problem share."""

    def __init__(
        self, steps: Steps, paths: RaggedArray, vectors: Vectors, texts: ParsedTexts
    ) -> None:
        self.steps = steps
        self.texts = texts
        self.uses = np.bincount(steps.wordings.items)
        self.labels = steps.of_texts(paths)
        owners, said = steps.wordings.visits()
        self.sayers = sparse.csr_array((np.ones(len(said), bool), (said, owners)))
        """A row for each text and a column for each rollout."""

        mean = (self.uses / self.uses.sum()).astype(np.float32) @ vectors
        for block in row_blocks(*vectors.shape):
            vectors[block] = unit(vectors[block] - mean)
        self.vectors = vectors
        self.centres = unit(sum_by_label(vectors, self.labels, np.sqrt(self.uses)))

        self.reach = np.bincount(paths.visits()[1])
        """For each cluster, the rollouts that pass through it."""
        by_use = np.lexsort((-self.uses, self.labels))
        self.commonest = by_use[np.searchsorted(self.labels[by_use], np.arange(len(self.reach)))]
        """For each cluster, its commonest text."""
        says = texts.says_something[self.commonest] & ~texts.states_answer[self.commonest]
        seeds = np.flatnonzero(says & (self.reach >= 2))
        self.seeds = seeds[np.argsort(-self.reach[seeds], kind="stable")[:_MOST_SEEDS]]

    def widened_seeds(self) -> Iterator[Idea]:
        reworded = self._same_despite_a_denial()
        for block in row_blocks(len(self.seeds), len(self.vectors)):
            seeds = self.seeds[block]
            to_centres = self.centres[seeds] @ self.vectors.T
            to_shifted = self._shifted(seeds) @ self.vectors.T
            for at, seed in enumerate(seeds.tolist()):
                yield from self._widths(
                    seed, to_centres[at], to_shifted[at], reworded.get(seed, [])
                )

    def _same_despite_a_denial(self) -> dict[int, list[int]]:
        """For a seed, the clusters that only a denial keeps apart from it, and that entail it.

        "It costs nothing" says "it is free", and "it is not cheap" does not. No rule can tell
        which, so the judge is asked about the pairs that matter to most rollouts.
        """
        pairs = []
        for block in row_blocks(len(self.seeds), len(self.seeds)):
            nearness = self.centres[self.seeds[block]] @ self.centres[self.seeds].T
            for seed, own in zip(self.seeds[block].tolist(), nearness, strict=True):
                near = np.flatnonzero(own >= RADII[-1])
                others = self.commonest[self.seeds[near]]
                for at in near[self.texts.differ_only_in_denial(self.commonest[seed], others)]:
                    other = int(self.seeds[at])
                    weight = own[at] * min(self.reach[seed], self.reach[other])
                    pairs.append((-weight, seed, other))
        asked = [(seed, other) for _, seed, other in sorted(pairs)[:_MOST_DENIALS_JUDGED]]
        if not asked:
            return {}
        wording = [self.steps.texts[at] for at in self.commonest]
        verdicts = entails([(wording[other], wording[seed]) for seed, other in asked])
        found: dict[int, list[int]] = {}
        for (seed, other), same in zip(asked, verdicts, strict=True):
            if same:
                found.setdefault(seed, []).append(other)
        return found

    def _shifted(self, seeds: Ints) -> Vectors:
        """Each seed's centre, moved toward the clusters that agree with it, and so off its wording."""
        shifted = self.centres[seeds]
        for at, nearness in enumerate(self.centres[seeds] @ self.centres.T):
            near = np.flatnonzero(nearness >= RADII[1])
            near = near[self.texts.agree(self.commonest[seeds[at]], self.commonest[near])]
            shifted[at] += np.sqrt(self.reach[near], dtype=np.float32) @ self.centres[near]
        return unit(shifted)

    def _widths(
        self, seed: int, to_centre: Vectors, to_shifted: Vectors, reworded: list[int]
    ) -> Iterator[Idea]:
        """The seed's idea at each radius."""
        texts = self.texts
        text = self.commonest[seed]
        near = np.flatnonzero(
            (to_shifted >= RADII[-1] - _MARGIN) | (to_centre >= RADII[0] - _MARGIN)
        )
        near = near[texts.agree(text, near)]
        counts_alike = texts.count_alike(text, near)
        judged = np.flatnonzero(np.isin(self.labels, reworded)) if reworded else near[:0]
        # An embedder finds any two formulas alike, so algebra is not widened.
        radii = RADII[:1] if texts.is_algebra[text] else RADII
        for width, radius in enumerate(radii):
            inside = to_centre[near] - RADII[0]
            if width > 0:
                wider = np.where(counts_alike, to_shifted[near] - radius, -1)
                inside = np.maximum(inside, wider)
            members = near[inside >= 0]
            name = self._most_typical(text, members)
            if name is None:
                continue
            surely = self._rollouts_with(near[inside >= _MARGIN])
            nearly = self._rollouts_with(near[inside >= -_MARGIN])
            if width > 0:
                members = np.union1d(members, judged)
            has_result = texts.derives[name] or has_formula(self.steps.texts[name])
            yield Idea(_IDS_A_SEED * seed + width, name, members, has_result, surely / nearly)

    def _rollouts_with(self, texts: Ints) -> int:
        return int(np.count_nonzero(np.bincount(self.sayers[texts].indices)))

    def _most_typical(self, seed_text: int, members: Ints) -> int | None:
        """Only a text with the seed's numbers and no others is true of every member."""
        members = members[: 5 * _MOST_READ]  # The commonest come first.
        same_values: Bools = (self.texts.values[members] == self.texts.values[seed_text]).all(
            axis=1
        )
        usable = members[same_values][:_MOST_READ]
        if not len(usable):
            return None
        read = members[:_MOST_READ]
        centre = unit((self.uses[read].astype("f") @ self.vectors[read])[None])[0]
        fit = self.vectors[usable] @ centre
        fit += 0.02 * np.log(self.uses[usable]) + 0.08 * self.texts.is_sentence[usable]
        return int(usable[fit.argmax()])


def _expressions(seeds: Ints, commonest: Ints, texts: ParsedTexts) -> Iterator[Idea]:
    """An idea for each expression in a seed, with all texts that hold it."""
    owners = np.array([at for at in texts.expressions if not texts.states_answer[at]])
    lines = ["|".join(texts.expressions[at]) + "|" for at in owners]
    whole = "".join(lines)
    ends = np.cumsum([len(line) for line in lines])
    done = set(texts.prompts.expressions)
    for seed in seeds.tolist():
        own = texts.expressions.get(commonest[seed], [])
        for number, expression in zip(range(len(RADII), _IDS_A_SEED), own, strict=False):
            if expression in done or expression.removeprefix("(").removesuffix(")") in done:
                continue
            done.add(expression)
            # It counts as part of a longer expression too, but not of a longer number or name.
            matches = re.finditer(rf"{re.escape(expression)}(?![\w.^])", whole)
            places = [each.start() for each in matches if whole[each.start() - 1] in "|( -"]
            members = np.unique(owners[np.searchsorted(ends, places, "right")])
            yield Idea(_IDS_A_SEED * seed + number, commonest[seed], members, True, 1.0, expression)
