"""What a user made or paid for, read back from an export.

Each row of an export has an object `cotgraph`, which `export/rollouts.py` writes. In it, `graph`
describes the graph that the rollout was in. Older exports lack that, and give back only their tags.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Json, NonNegativeInt, TypeAdapter, model_validator

from cotgraph.build.inherit import (
    EarlierTag,
    PaidVerdicts,
    UserWork,
    roles_of_texts,
    without_properties,
)
from cotgraph.data.arrays import Offsets, RaggedArray
from cotgraph.data.records import FIELDS, ROLES, STORED_NAMES, Rollout, Scalar
from cotgraph.data.settings import LOCAL_JUDGES, BuildSettings
from cotgraph.data.tables import plain
from cotgraph.embeddings import own
from cotgraph.errors import InputError
from cotgraph.ingest.read import Problem
from cotgraph.ingest.tags import Rule
from cotgraph.interface import option
from cotgraph.notes import Note, worded, wording
from cotgraph.progress import note
from cotgraph.store.graphs import StoredGraph
from cotgraph.store.ideas import StoredQuotation
from cotgraph.text import shorten

_OF_THE_EMBEDDER = ("embedder", "embedder_key_env", "exact", "threshold", "judge_threshold")
_RULE = TypeAdapter(Rule)
_VERDICTS = TypeAdapter(list[tuple[str, str, bool]])


class ExportedGraph(BaseModel):
    name: str = "the export"
    settings: dict[str, Scalar | None] = {}
    grader: str | None = None
    cues: dict[str, Any] = {}
    tags: dict[str, dict[str, Any]] = {}
    """The rule of each."""
    theme_names: dict[int, str] = {}
    edited: list[str] = []
    """Whether the "themes" were named or joined, and whether a model gave the "roles"."""


class _Prefix(BaseModel):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Scalar | list[Scalar]]

    end: NonNegativeInt
    model: str
    drawn: str
    continuations: NonNegativeInt
    graded: NonNegativeInt
    answers: list[str]
    answer_counts: list[NonNegativeInt]


class _Labels(BaseModel):
    """One rollout's. Parquet has null for each key that only other rows have."""

    starts: list[NonNegativeInt] = []
    ends: list[NonNegativeInt] = []
    themes: list[NonNegativeInt] | None = None
    roles: list[str] | None = None
    tags: dict[str, list[NonNegativeInt] | None] | None = None
    prefixes: Json[list[_Prefix]] | None = None
    quotations: Json[list[StoredQuotation]] | None = None

    @model_validator(mode="after")
    def _check_steps(self) -> Self:
        count = len(self.starts)
        if any(len(each) != count for each in (self.ends, self.themes, self.roles) if each):
            raise ValueError("its lists differ in length")
        if any(index >= count for each in (self.tags or {}).values() for index in each or ()):
            raise ValueError("a tag is on a step that it does not have")
        return self


@dataclass(frozen=True)
class Restored:
    problem: Problem
    """With its cues, and without the properties that stood for its tags."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """They apply where neither the user nor a stored graph gives others."""
    grader: str | None = None
    work: Sequence[UserWork] = ()

    @property
    def is_plain(self) -> bool:
        """It has nothing but tags, so it needs no clusters."""
        return not any(
            each.themes or each.roles or each.prefixes or each.verdicts for each in self.work
        )

    def adds_to(self, graph: StoredGraph, rules: Mapping[str, str], new: Sequence[Rollout]) -> bool:
        """It has more than an append of the `new` rollouts to a graph with these tags would store."""
        texts = {rollout.texts for rollout in new}
        return any(
            any(rules.get(tag.name) != tag.rule.written() for tag in each.tags)
            or (each.themes and not graph.edits.get("themes"))
            or (each.roles and not graph.edits.get("roles"))
            or any(each.rollouts[prefix["ordinal"]].texts in texts for prefix in each.prefixes)
            for each in self.work
        )


@wording
def not_restored(name: str, value: str) -> str:
    return (
        f"The export was built with the {name} {shorten(value, 100)}, "
        f"which is used only if you give it as {option(name)}."
    )


def restore(problems: Sequence[Problem], given: Mapping[str, Any]) -> list[Restored]:
    """`given` are the settings that the user gave. A problem from no export comes back as it is."""
    notes: list[Note] = []
    restored = []
    for problem in problems:
        try:
            restored.append(_restored(problem, given, notes))
        except (ValueError, TypeError, InputError) as error:
            raise InputError(
                f"The labels of {problem.name}, under the key cotgraph, are not as an export writes "
                f"them: {shorten(str(error), 200)}\nRemove that key to ingest the rollouts alone."
            ) from error
    for text in worded(notes):
        note(text)
    return restored


def _restored(problem: Problem, given: Mapping[str, Any], notes: list[Note]) -> Restored:
    if not problem.exported:
        return Restored(problem)
    rollouts = list(problem.rollouts)
    rows_of_graphs = defaultdict(list)
    for row, rollout in enumerate(rollouts):
        if (exported := problem.exported.get(rollout.key)) is not None:
            rows_of_graphs[str(exported.get("graph") or "{}")].append(row)
    graphs = []
    work = []
    for text, rows in rows_of_graphs.items():
        graph = ExportedGraph.model_validate_json(text)
        members = [rollouts[row] for row in rows]
        work.append(_work(graph, members, [problem.exported[each.key] for each in members]))
        graphs.append(graph)
        for row, rollout in zip(rows, work[-1].rollouts, strict=True):
            rollouts[row] = rollout
    if not graphs:
        return Restored(problem)
    cues = problem.cues or next((graph.cues for graph in graphs if graph.cues), None)
    judge = graphs[0].settings.get("judge", "local")
    if judge not in LOCAL_JUDGES and "judge" not in given:
        if len(work) == 1 and (same := _verdicts(problem)):
            work = [replace(work[0], verdicts=PaidVerdicts(str(judge), same))]
        else:
            notes.append(not_restored("judge", str(judge)))
    settings = _settings(graphs[0], given, notes)
    return Restored(
        replace(problem, rollouts=rollouts, cues=cues), settings, graphs[0].grader, work
    )


def _settings(graph: ExportedGraph, given: Mapping[str, Any], notes: list[Note]) -> dict[str, Any]:
    """A file must not be able to send the user's text or keys anywhere, or to spend their money."""
    settings: dict[str, Any] = {
        name: value for name, value in graph.settings.items() if value is not None
    }
    settings.pop("memory_gb", None)
    built_with = BuildSettings(**settings)
    settings.pop("embedder_key_env", None)
    is_local = not (built_with.embeds_remotely or built_with.embedder.startswith(own.PREFIX))
    usual = built_with.embedder if is_local else None
    if given.get("embedder", usual) != built_with.embedder:
        settings = {name: each for name, each in settings.items() if name not in _OF_THE_EMBEDDER}
        if "embedder" not in given:
            notes.append(not_restored("embedder", built_with.embedder))
    if built_with.judge not in LOCAL_JUDGES:
        del settings["judge"]
    return settings


def _verdicts(problem: Problem) -> dict[frozenset[str], bool]:
    texts = [each["verdicts"] for each in problem.exported.values() if each.get("verdicts")]
    rows = _VERDICTS.validate_json(texts[0]) if texts else []
    return {frozenset((one, other)): same for one, other, same in rows}


def _work(
    graph: ExportedGraph, rollouts: Sequence[Rollout], exported: Sequence[Mapping[str, Any]]
) -> UserWork:
    theme_count = BuildSettings(**_only(graph.settings, "themes")).themes
    work = UserWork(name=graph.name, rollouts=rollouts, theme_count=theme_count)
    has_more = any(each.get("tags") or each.get("prefixes") for each in exported)
    if not (has_more or graph.tags or graph.edited):
        return work
    labels = [_Labels.model_validate(_only(each, *_Labels.model_fields)) for each in exported]
    # Offsets beyond the text show that it was edited in the file, so its labels no longer hold.
    labels = [
        each if max(each.ends, default=0) <= len(rollout.reasoning) else _Labels()
        for rollout, each in zip(rollouts, labels, strict=True)
    ]
    tags = _tags(graph, rollouts, labels)
    names = {tag.name for tag in tags}
    themes: dict[str, int] = {}
    texts: list[str] = []
    roles: list[int] = []
    for rollout, each in zip(rollouts, labels, strict=True) if graph.edited else ():
        steps = [rollout.reasoning[a:b] for a, b in zip(each.starts, each.ends, strict=True)]
        if "themes" in graph.edited and each.themes:
            themes.update(zip(steps, each.themes, strict=True))
        if "roles" in graph.edited and each.roles:
            texts += steps
            roles += map(ROLES.index, each.roles)
    return replace(
        work,
        rollouts=[without_properties(rollout, names) for rollout in rollouts],
        steps=Offsets(
            RaggedArray.of(each.starts for each in labels),
            RaggedArray.of(each.ends for each in labels),
        ),
        tags=tags,
        themes=themes,
        theme_names=graph.theme_names,
        roles=roles_of_texts(texts, roles),
        prefixes=[
            prefix.model_dump() | {"ordinal": ordinal}
            for ordinal, each in enumerate(labels)
            for prefix in each.prefixes or ()
        ],
        quotations=list(map(asdict, next((e.quotations for e in labels if e.quotations), []))),
    )


def _tags(
    graph: ExportedGraph, rollouts: Sequence[Rollout], labels: Sequence[_Labels]
) -> list[EarlierTag]:
    marked = [
        {name: steps for name, steps in (each.tags or {}).items() if steps is not None}
        for each in labels
    ]
    rules = {name: Rule(source="an export") for each in marked for name in each}
    rules |= {name: _RULE.validate_python(fields) for name, fields in graph.tags.items()}
    tags = []
    for name, rule in rules.items():
        if name in STORED_NAMES or name in FIELDS:
            raise ValueError(f"{name} cannot name a tag")
        steps = RaggedArray.of(each.get(name, ()) for each in marked)
        known = [
            name in each and name in rollout.properties
            for rollout, each in zip(rollouts, marked, strict=True)
        ]
        tags.append(EarlierTag(name, rule, steps, np.array(known)))
    return tags


def _only(fields: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: plain(fields[name]) for name in names if fields.get(name) is not None}
