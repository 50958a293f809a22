"""Finding a graph's ideas. No rule here looks at how a rollout ends."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from importlib import resources

import numpy as np

from cotgraph.data.arrays import Bools, Ints, RaggedArray, Steps
from cotgraph.data.cache import Cache, digest
from cotgraph.data.records import Rollout
from cotgraph.embeddings import Vectors
from cotgraph.findings.ideas import RADII, Ideas
from cotgraph.findings.passages import text_stands
from cotgraph.ingest.clusters.conflicts import Conflicts, conflicts_with
from cotgraph.ingest.clusters.similarity import row_blocks, sum_by_label, unit
from cotgraph.ingest.language import Claim, Prompts, parse
from cotgraph.ingest.language.content import has_content, has_formula
from cotgraph.ingest.language.expressions import expressions
from cotgraph.ingest.steps import kinds_of
from cotgraph.progress import stage

_MOST_SEEDS = 2000
_MOST_VALUES, _MOST_READ = 4, 200
_LOOSE_SLOTS = (
    "result",
    "unit ",
    "operand",
    "states a number",
    "variable ",
    "label ",
    "subject",
    "relation",
)
"""What may differ between two ways of saying one thing. Results have a rule of their own."""


def cached_ideas(
    key: object,
    rollouts: Sequence[Rollout],
    steps: Steps,
    paths: RaggedArray,
    vectors: Callable[[], Vectors],
) -> Ideas:
    """`key` names the graph's steps and clusters. The cache holds numbers only, and no text."""
    code = [resources.files("cotgraph.findings") / "find_ideas.py"]
    code += [
        each for each in resources.files("cotgraph.ingest.language").iterdir() if each.is_file()
    ]
    cache, name = Cache("ideas"), digest(key, sorted(each.read_text("utf-8") for each in code))
    if content := cache.get(name):
        arrays = dict(np.load(io.BytesIO(content)))
        return Ideas(
            members=RaggedArray(arrays.pop("items").astype(np.int64), arrays.pop("bounds")),
            **arrays,
        )
    with stage("Finding ideas"):
        ideas = find_ideas(rollouts, steps, paths, vectors())
    arrays = {name: each for name, each in vars(ideas).items() if name != "members"}
    np.savez(
        file := io.BytesIO(),
        items=ideas.members.items.astype(np.int32),
        bounds=ideas.members.bounds,
        **arrays,
    )
    cache.put(name, file.getvalue())
    return ideas


def find_ideas(
    rollouts: Sequence[Rollout], steps: Steps, paths: RaggedArray, vectors: Vectors
) -> Ideas:
    """`vectors` are overwritten, as a copy would double the memory that a large graph takes."""
    texts = _Texts(rollouts, steps)
    uses, labels = np.bincount(steps.wordings.items), steps.of_texts(paths)
    # What all steps of one problem share says nothing.
    centred, mean = vectors, (uses / uses.sum()).astype(np.float32) @ vectors
    for block in row_blocks(*vectors.shape):
        centred[block] = unit(vectors[block] - mean)
    centres = unit(sum_by_label(centred, labels, np.sqrt(uses)))
    reach = np.bincount(paths.visits()[1])
    by_use = np.lexsort((-uses, labels))
    commonest = by_use[np.searchsorted(labels[by_use], np.arange(len(reach)))]
    says = texts.says_something[commonest] & ~texts.states_answer[commonest]
    seeds = np.flatnonzero(says & (reach >= 2))
    seeds = seeds[np.argsort(-reach[seeds], kind="stable")[:_MOST_SEEDS]]
    found: dict[bytes, tuple[int, int, Ints]] = {}
    for block in row_blocks(len(seeds), len(centred)):
        own = seeds[block]
        shifted = _shifted(own, centres, commonest, reach, texts)
        for seed, *nearness in zip(own, centres[own] @ centred.T, shifted @ centred.T, strict=True):
            for radius, name, members in _widths(commonest[seed], nearness, centred, uses, texts):
                found.setdefault(members.tobytes(), (10 * seed + radius, name, members))
    every = [*found.values(), *_expressions(seeds, commonest, texts)]
    ids, names = (np.array([each[at] for each in every], np.int64) for at in (0, 1))
    has_result = [texts.derives[at] or has_formula(steps.texts[at]) for at in names.tolist()]
    texts_of = RaggedArray.of(each[2] for each in every)
    content = texts.says_something & ~texts.restates
    return Ideas(ids, names, np.array(has_result, bool), texts_of, texts.states_answer, content)


def _shifted(
    seeds: Ints, centres: Vectors, commonest: Ints, reach: Ints, texts: "_Texts"
) -> Vectors:
    """Each seed's centre, moved toward the clusters that agree with it, and so off its own wording."""
    shifted = centres[seeds]
    for at, nearness in enumerate(centres[seeds] @ centres.T):
        near = np.flatnonzero(nearness >= RADII[1])
        near = near[texts.agree(commonest[seeds[at]], commonest[near])]
        shifted[at] += np.sqrt(reach[near], dtype=np.float32) @ centres[near]
    return unit(shifted)


def _widths(
    seed: int, nearness: Sequence[Vectors], centred: Vectors, uses: Ints, texts: "_Texts"
) -> Iterator[tuple[int, int, Ints]]:
    """For each radius: its number, the most typical text, and all texts that say the seed's idea."""
    to_seed, to_shifted = nearness
    near = np.flatnonzero((to_shifted >= RADII[-1]) | (to_seed >= RADII[0]))
    near = near[
        texts.agree(seed, near) & (texts.count_alike(seed, near) | (to_seed[near] >= RADII[0]))
    ]
    for number, radius in enumerate(RADII[: 1 if texts.is_algebra[seed] else None]):
        within = to_seed[near] >= RADII[0]
        members = near[within | (to_shifted[near] >= radius) if number else within]
        # A name states no value that the seed does not, as some members would not state it.
        if len(
            plain := members[(texts.values[members] == texts.values[seed]).all(axis=1)][:_MOST_READ]
        ):
            read = members[:_MOST_READ]
            centre = unit((uses[read].astype("f") @ centred[read])[None])[0]
            fit = (
                centred[plain] @ centre
                + 0.02 * np.log(uses[plain])
                + 0.08 * texts.is_sentence[plain]
            )
            yield number, int(plain[fit.argmax()]), members


def _expressions(seeds: Ints, commonest: Ints, texts: "_Texts") -> Iterator[tuple[int, int, Ints]]:
    """An idea for each expression in a seed: its id, the seed's text, and all texts that hold it."""
    owners = [at for at in texts.expressions if not texts.states_answer[at]]
    lines = ["|".join(texts.expressions[at]) + "|" for at in owners]
    whole, ends, done = (
        "".join(lines),
        np.cumsum(list(map(len, lines))),
        set(texts.prompts.expressions),
    )
    for seed in seeds.tolist():
        for number, expression in enumerate(texts.expressions.get(commonest[seed], ()), len(RADII)):
            if number < 10 and expression not in done:
                done.add(expression)
                # It counts as part of a longer expression too, but not of a longer number or name.
                pattern = re.compile(rf"{re.escape(expression)}(?![\w.^])")
                places = [
                    m.start() for m in pattern.finditer(whole) if whole[m.start() - 1] in "|( -"
                ]
                members = np.unique(np.array(owners)[np.searchsorted(ends, places, "right")])
                yield 10 * seed + number, commonest[seed], members


class _Texts:
    """What the parser reads in each distinct text."""

    def __init__(self, rollouts: Sequence[Rollout], steps: Steps) -> None:
        self.prompts, kinds = Prompts.of(r.prompt for r in rollouts), kinds_of(rollouts)
        self.values = np.full((len(steps.texts), _MOST_VALUES), -1)
        """The options that it names, and the results that the prompt does not give, as numbers."""
        self.units = np.zeros(len(steps.texts), np.int64)
        """What its last such result counts, or 0."""
        self.expressions: dict[int, list[str]] = {}
        numbers: dict[str | None, int] = {None: 0}
        flags, stances = [], []
        for at, given in enumerate(steps.texts):
            meaning = parse(text := "" if given in kinds else given)
            derived = [each for each in meaning.results if each not in self.prompts.quantities]
            said = {*(each.value for each in derived), *meaning.options}
            named = sorted(numbers.setdefault(each, len(numbers)) for each in said)[:_MOST_VALUES]
            self.values[at, : len(named)] = named
            self.units[at] = numbers.setdefault(derived[-1].unit if derived else None, len(numbers))
            if own := expressions(text):
                self.expressions[at] = own
            algebra = any(character.isalpha() for each in own for character in each)
            sentence = given[-1] in ".?!" and text_stands(given) and len(given) > 20
            states = self.prompts.answer_in(text) is not None
            flags.append(
                (
                    bool(derived),
                    self.prompts.restated_by(given),
                    states,
                    has_content(given),
                    sentence,
                    algebra,
                )
            )
            stances.append(_stance(meaning.claim) | {("kind", kinds.get(given, "text"))})
        (
            self.derives,
            self.restates,
            self.states_answer,
            content,
            self.is_sentence,
            self.is_algebra,
        ) = np.array(flags).T
        self.says_something = content | self.derives
        self._stances = Conflicts.of(stances)

    def agree(self, seed: int, others: Ints) -> Bools:
        """Which texts affirm or deny as the seed does, and state its results and options."""
        agree = ~self.states_answer[others] & (self.derives[others] <= self.derives[seed])
        for value in self.values[seed][self.values[seed] >= 0]:
            agree &= (self.values[others] == value).any(axis=1)
        agree[agree] = ~conflicts_with(self._stances, seed, others[agree])
        return np.asarray(agree)

    def count_alike(self, seed: int, others: Ints) -> Bools:
        """Which texts do not count another thing than the seed does: "2 sons" is not "2 sisters"."""
        return np.asarray(
            (self.units[others] == self.units[seed]) | (self.units[others] * self.units[seed] == 0)
        )


def _stance(claim: Claim) -> Claim:
    return frozenset(fact for fact in claim if not fact[0].startswith(_LOOSE_SLOTS))
