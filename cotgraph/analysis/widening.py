"""Finding a graph's ideas. No rule here looks at how a rollout ends."""

import io
from collections.abc import Callable, Iterator, Sequence
from importlib import resources

import numpy as np

from cotgraph.analysis.ideas import Ideas
from cotgraph.data.arrays import Bools, Ints, RaggedArray, Steps
from cotgraph.data.cache import Cache, digest
from cotgraph.data.records import Rollout
from cotgraph.embeddings import Vectors
from cotgraph.ingest.clusters.conflicts import Conflicts, conflicts_with
from cotgraph.ingest.clusters.similarity import row_blocks, sum_by_label, unit
from cotgraph.ingest.language import Claim, Prompts, parse
from cotgraph.ingest.language.content import has_content, has_formula
from cotgraph.ingest.steps import kinds_of
from cotgraph.progress import stage

RADII = (0.75, 0.6, 0.45)
_MOST_SEEDS = 2000
_MOST_VALUES = 4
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
    code = [resources.files("cotgraph.analysis") / "widening.py"]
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
    texts = _Texts(rollouts, steps)
    uses, labels = np.bincount(steps.wordings.items), steps.of_texts(paths)
    # What all steps of one problem share says nothing.
    centred = unit(vectors - (uses / uses.sum()).astype(np.float32) @ vectors)
    centres = unit(sum_by_label(centred * np.sqrt(uses, dtype=np.float32)[:, None], labels))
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
            for radius, name, members in _widths(commonest[seed], nearness, uses, texts):
                found.setdefault(members.tobytes(), (10 * seed + radius, name, members))
    ids, names = (np.array([each[at] for each in found.values()], np.int64) for at in (0, 1))
    has_result = [texts.derives[at] or has_formula(steps.texts[at]) for at in names.tolist()]
    members = RaggedArray.of(each[2] for each in found.values())
    content = texts.says_something & ~texts.restates
    return Ideas(ids, names, np.array(has_result, bool), members, texts.states_answer, content)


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
    seed: int, nearness: Sequence[Vectors], uses: Ints, texts: "_Texts"
) -> Iterator[tuple[int, int, Ints]]:
    """For each radius: its number, the most typical text, and all texts that say the seed's idea."""
    to_seed, to_shifted = nearness
    near = np.flatnonzero((to_shifted >= RADII[-1]) | (to_seed >= RADII[0]))
    near = near[texts.agree(seed, near)]
    for number, radius in enumerate(RADII):
        within = to_seed[near] >= RADII[0]
        members = near[within | (to_shifted[near] >= radius) if number else within]
        # A name states no value that the seed does not, as some members would not state it.
        if len(plain := members[(texts.values[members] == texts.values[seed]).all(axis=1)]):
            fit = (to_shifted if number else to_seed)[plain] + 0.02 * np.log(uses[plain])
            yield number, int(plain[(fit + 0.08 * texts.is_sentence[plain]).argmax()]), members


class _Texts:
    """What the parser reads in each distinct text."""

    def __init__(self, rollouts: Sequence[Rollout], steps: Steps) -> None:
        prompts, kinds = Prompts.of(r.prompt for r in rollouts), kinds_of(rollouts)
        self.values = np.full((len(steps.texts), _MOST_VALUES), -1)
        """The options that it names, and the results that the prompt does not give, as numbers."""
        numbers: dict[str, int] = {}
        flags, stances = [], []
        for at, text in enumerate(steps.texts):
            meaning = parse("" if text in kinds else text)
            results = {each.value for each in meaning.results}
            # A given number is a result too where it is worked out, as in "5 - 3 = 2".
            derived = results if "=" in text else results - prompts.numbers
            named = sorted(
                numbers.setdefault(v, len(numbers)) for v in {*derived, *meaning.options}
            )
            self.values[at, : len(named[:_MOST_VALUES])] = named[:_MOST_VALUES]
            restates = prompts.restated_by(text)
            if not derived and results and not restates:
                self.values[at, -1] = numbers.setdefault(meaning.results[-1].value, len(numbers))
            answers = text not in kinds and prompts.answer_in(text) is not None
            sentence = text[-1] in ".?!" and not text.lstrip("-* ")[:1].islower() and len(text) > 20
            flags.append((bool(derived), restates, answers, has_content(text), sentence))
            stances.append(_stance(meaning.claim) | {("kind", kinds.get(text, "text"))})
        self.derives, self.restates, self.states_answer, content, self.is_sentence = np.array(
            flags
        ).T
        self.says_something = content | self.derives
        self._stances = Conflicts.of(stances)

    def agree(self, seed: int, others: Ints) -> Bools:
        """Which texts affirm or deny as the seed does, and state its results and options."""
        agree = ~self.states_answer[others] & (
            self.derives[others] <= (self.values[seed].max() >= 0)
        )
        for value in self.values[seed][self.values[seed] >= 0]:
            agree &= (self.values[others] == value).any(axis=1)
        agree[agree] = ~conflicts_with(self._stances, seed, others[agree])
        return np.asarray(agree)


def _stance(claim: Claim) -> Claim:
    return frozenset(fact for fact in claim if not fact[0].startswith(_LOOSE_SLOTS))
