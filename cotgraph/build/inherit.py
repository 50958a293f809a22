"""What a user made or paid for, carried from a stored graph or an export to a graph that is built."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cotgraph.build.marking import like_scores, mark_literally, mark_steps
from cotgraph.data.arrays import Bools, BuiltGraph, Ints, Mark, Offsets, RaggedArray, Steps
from cotgraph.data.records import Rollout
from cotgraph.data.settings import BuildSettings
from cotgraph.ingest.build import InheritedLabels
from cotgraph.ingest.clusters.judges import ClusterPair
from cotgraph.ingest.tags import Rule
from cotgraph.ingest.themes import given_names
from cotgraph.levels import ROLE, THEME
from cotgraph.llm.endpoint import Endpoint
from cotgraph.progress import note
from cotgraph.snapshot import Snapshot
from cotgraph.store import read, tags
from cotgraph.store.database import Database, Rows
from cotgraph.store.ideas import kept_quotations
from cotgraph.store.studies import StoredStudy
from cotgraph.text import some


@dataclass(frozen=True)
class EarlierTag:
    name: str
    rule: Rule
    steps: RaggedArray
    known: Bools
    """The rollouts that have a value for it."""


@dataclass(frozen=True)
class PaidVerdicts:
    """What a language model said of pairs of clusters. It stands in for that judge, with no call."""

    judge: str
    same: Mapping[frozenset[str], bool]
    """By the most central texts of the two."""

    def __call__(self, pairs: Sequence[ClusterPair]) -> list[bool]:
        return [self.same.get(frozenset((one[0], other[0])), False) for one, other in pairs]

    def recorded_in(self, built: BuiltGraph) -> BuiltGraph:
        """The graph with only the verdicts that this judge gave."""
        texts = built.verdicts[["source_text", "target_text"]].to_numpy().tolist()
        given = np.array([frozenset(pair) in self.same for pair in texts], bool)
        return replace(built, verdicts=built.verdicts[given].assign(judge=self.judge))


@dataclass(frozen=True, kw_only=True)
class UserWork:
    """The work on one earlier graph. It goes by texts and offsets, so it outlasts other clusters."""

    name: str
    rollouts: Sequence[Rollout] = ()
    steps: Offsets = field(default_factory=lambda: Offsets.of([]))
    tags: Sequence[EarlierTag] = ()
    themes: Mapping[str, int] = field(default_factory=dict)
    """The theme of each step's text, if themes were named or joined."""
    theme_names: Mapping[int, str] = field(default_factory=dict)
    theme_count: int | None = None
    """How many themes had been asked for."""
    roles: Mapping[str, int] = field(default_factory=dict)
    """The role of a step's text, if a language model gave roles."""
    prefixes: Rows = field(default_factory=list)
    quotations: Rows = field(default_factory=list)
    """The ideas that a user has been shown, and so may cite by their ids."""
    verdicts: PaidVerdicts | None = None

    def only_tags(self) -> "UserWork":
        return UserWork(name=self.name, rollouts=self.rollouts, steps=self.steps, tags=self.tags)


def work_of(graph: Snapshot) -> UserWork:
    stored = graph.stored
    marks = tags.load_tags(graph.database, [stored])
    prefixes = read.load_prefixes(graph.database, stored)
    work = UserWork(name=stored.name, theme_count=stored.settings.themes, prefixes=prefixes)
    if stored.clustered:
        work = replace(work, quotations=kept_quotations(graph.database, stored))
    if marks or prefixes:
        work = replace(
            work,
            rollouts=graph.records,
            steps=Offsets(graph.steps.starts, graph.steps.ends),
            tags=[_earlier_tag(mark, graph.records) for mark in marks],
        )
    if stored.edits.get("themes"):
        traces = graph.traces
        themes = graph.steps.of_texts(traces.paths.map(traces.clusters["theme"].to_numpy()))
        work = replace(
            work,
            themes=dict(zip(graph.steps.texts, themes.tolist(), strict=True)),
            theme_names=given_names(traces.nodes[THEME.name]),
        )
    if stored.edits.get("roles"):
        texts = [graph.steps.texts[at] for at in graph.steps.wordings.items]
        roles = graph.traces.labels(ROLE.name).items.tolist()
        work = replace(work, roles=roles_of_texts(texts, roles))
    return work


def _earlier_tag(mark: Mark, rollouts: Sequence[Rollout]) -> EarlierTag:
    name = mark.fields["name"]
    known = np.array([name in rollout.properties for rollout in rollouts])
    return EarlierTag(name, Rule.read(mark.fields["rule"]), mark.steps, known)


def roles_of_texts(texts: Sequence[str], roles: Sequence[int]) -> dict[str, int]:
    """A model gives all steps with one text the same role, so a text with several is left out."""
    pairs = set(zip(texts, roles, strict=True))
    uses = Counter(text for text, _ in pairs)
    return {text: role for text, role in pairs if uses[text] == 1}


def study_rules(database: Database, study: StoredStudy) -> dict[str, str]:
    """The written rules that a new problem gets: those that most of the study's graphs have."""
    rules = tags.load_rules(database, [graph.build for graph in study.graphs])
    uses = Counter(tag for own in rules.values() for tag in own.items())
    return dict(tag for tag, count in uses.items() if 2 * count > len(rules))


def edits_of(kept: InheritedLabels) -> dict[str, Any]:
    """The `edits` of a graph that is built with these labels."""
    edits = {"themes": kept.themes, "roles": kept.roles}
    return {name: True for name, labels in edits.items() if labels}


def kept_labels(work: Sequence[UserWork], settings: BuildSettings) -> InheritedLabels:
    """The edited themes, and the roles that a model gave. The earlier of two graphs comes first."""
    roles = {text: role for each in work[::-1] for text, role in each.roles.items()}
    edited = [each for each in work if each.themes]
    if edited and work[0].theme_count != settings.themes:
        names = some([each.name for each in edited])
        note(f"The edits to the themes of {names} go, as themes are found anew.")
        edited = []
    if not edited:
        return InheritedLabels(roles=roles)
    themes = dict(edited[0].themes)
    theme_names = dict(edited[0].theme_names)
    for later in edited[1:]:
        _add_named_themes(themes, theme_names, later)
    return InheritedLabels(themes=themes, theme_names=theme_names, roles=roles)


def joined_names(names: Mapping[int, str], target: Ints) -> dict[int, str]:
    """The names of themes once each has been joined to its `target`."""
    parts = defaultdict(list)
    for theme, name in sorted(names.items()):
        parts[int(target[theme])].append(name)
    return {theme: _as_one_name(own) for theme, own in parts.items()}


def _as_one_name(names: Sequence[str]) -> str:
    return " / ".join(dict.fromkeys(names))


def _add_named_themes(themes: dict[str, int], names: dict[int, str], later: UserWork) -> None:
    """A later graph's named theme stays one, or shares the named theme that has most of its texts."""
    members = defaultdict(list)
    for text, theme in later.themes.items():
        members[theme].append(text)
    for theme, name in later.theme_names.items():
        texts = members[theme]
        taken = Counter(themes[text] for text in texts if themes.get(text) in names)
        target = next((each for each in names if names[each] == name), None)
        if target is None and 2 * taken.total() > len(texts):
            target = taken.most_common(1)[0][0]
            names[target] = _as_one_name([names[target], name])
        elif target is None:
            target = max([*themes.values(), *names]) + 1
            names[target] = name
        themes.update({text: target for text in texts if themes.get(text) not in names})


def kept_prefixes(work: Sequence[UserWork], rollouts: Sequence[Rollout]) -> Rows:
    kept = []
    for each in work:
        if each.prefixes:
            ordinals = _new_ordinals(each, rollouts)
            moved = (row | {"ordinal": ordinals[row["ordinal"]]} for row in each.prefixes)
            kept += [row for row in moved if row["ordinal"] is not None]
    return kept


def with_tags(
    built: BuiltGraph,
    work: Sequence[UserWork],
    settings: BuildSettings,
    endpoint: Endpoint | None,
    rules: Mapping[str, str] | None = None,
) -> BuiltGraph:
    rollouts, marks = tagged(
        built.rollouts, built.steps, settings, rules, work, endpoint, built.basis
    )
    return replace(built, rollouts=rollouts, tags=marks)


def tagged(
    rollouts: Sequence[Rollout],
    steps: Steps,
    settings: BuildSettings,
    rules: Mapping[str, str] | None = None,
    work: Sequence[UserWork] = (),
    endpoint: Endpoint | None = None,
    basis: str | None = None,
) -> tuple[list[Rollout], list[Mark]]:
    """The rollouts with each tag as a property, and the tags: those of `rules`, and those of `work`.

    Marks that cannot be had from the letters of the text stay where they were. No model is loaded
    unless a tag by example meets new steps.
    """
    values: list[dict[str, bool]] = [{} for _ in rollouts]
    marks = []
    places = [_new_ordinals(each, rollouts) if each.tags else [] for each in work]
    for name, (rule, earlier) in _all_tags(rules or {}, work).items():
        chosen = np.zeros(len(steps.wordings.items), bool)
        known = np.full(len(rollouts), rule.is_literal)
        if rule.is_literal:
            mark = mark_literally(name, rule, rollouts, steps)
        else:
            for at, tag in earlier:
                _carry_over(tag, work[at].steps, places[at], steps, chosen, known)
            if rule.like:
                scores = like_scores(rule, steps, ~known, settings, endpoint, basis)
                chosen |= scores >= rule.threshold
                known[:] = True
            mark = mark_steps(name, rule, chosen, steps)
        marks.append(mark)
        for row in np.flatnonzero(known).tolist():
            values[row][name] = bool(mark.counts[row])
        if not known.all():
            note(f"The tag {name} came from {rule.source}, so other rollouts have no value for it.")
    if not marks:
        return list(rollouts), []
    # An earlier rollout still has its tags' old values, and a new one may bring a column of that name.
    untagged = list(rollouts)
    for each, ordinals in zip(work, places, strict=True):
        for tag in each.tags:
            for old, new in enumerate(ordinals):
                if new is not None and tag.name in each.rollouts[old].properties:
                    untagged[new] = without_properties(untagged[new], [tag.name])
    untagged = set_aside(untagged, [mark.fields["name"] for mark in marks])
    return [
        replace(rollout, properties={**rollout.properties, **own})
        for rollout, own in zip(untagged, values, strict=True)
    ], marks


def without_properties(rollout: Rollout, names: Collection[str]) -> Rollout:
    kept = {name: value for name, value in rollout.properties.items() if name not in names}
    return replace(rollout, properties=kept)


def set_aside(rollouts: Sequence[Rollout], tag_names: Collection[str]) -> list[Rollout]:
    """A property with a tag's name is kept as `input_<name>`, as one with a name of cotgraph's is."""
    renamed = set()
    result = []
    for rollout in rollouts:
        properties = dict(rollout.properties)
        for name in properties.keys() & set(tag_names):
            free = f"input_{name}"
            while free in properties or free in tag_names:
                free = f"input_{free}"
            properties[free] = properties.pop(name)
            renamed.add((name, free))
        result.append(replace(rollout, properties=properties))
    for name, free in sorted(renamed):
        note(f"{name} is a tag, so the property of that name is kept as {free}.")
    return result


def _all_tags(
    rules: Mapping[str, str], work: Sequence[UserWork]
) -> dict[str, tuple[Rule, list[tuple[int, EarlierTag]]]]:
    """Each tag's rule, and its marks in each piece of `work` that has it, with the index of that."""
    found: dict[str, tuple[Rule, list[tuple[int, EarlierTag]]]] = {
        name: (Rule.read(written), []) for name, written in rules.items()
    }
    for at, each in enumerate(work):
        for tag in each.tags:
            name = tag.name
            while name in found and found[name][0].written() != tag.rule.written():
                name += "_2"
            if name != tag.name:
                note(f"The tag {tag.name} has another rule in {each.name}, and is kept as {name}.")
            found.setdefault(name, (tag.rule, []))[1].append((at, tag))
    return found


def _carry_over(
    tag: EarlierTag,
    old_steps: Offsets,
    ordinals: Sequence[int | None],
    steps: Steps,
    chosen: Bools,
    known: Bools,
) -> None:
    """Choose the new steps that share text with marked old ones, as the split may differ."""
    for old, new in enumerate(ordinals):
        if new is None or not tag.known[old]:
            continue
        starts, ends = steps.starts[new], steps.ends[new]
        if tag.rule.like and not np.array_equal(starts, old_steps.starts[old]):
            continue
        known[new] = True
        for index in tag.steps[old].tolist():
            inside = (starts < old_steps.ends[old][index]) & (ends > old_steps.starts[old][index])
            chosen[steps.wordings.bounds[new] + np.flatnonzero(inside)] = True


def _new_ordinals(work: UserWork, new: Sequence[Rollout]) -> list[int | None]:
    """Each old rollout is found by its texts, and among equal ones by its id, as a merge spells it."""
    equal: dict[object, dict[str | None, int]] = defaultdict(dict)
    for ordinal, rollout in enumerate(new):
        equal[rollout.texts][rollout.id] = ordinal
    ordinals = []
    for rollout in work.rollouts:
        by_id = equal[rollout.texts]
        found = [by_id[each] for each in (f"{work.name}/{rollout.id}", rollout.id) if each in by_id]
        ordinals.append(next(iter(found or by_id.values()), None))
    return ordinals
