"""Reading a stored graph back into memory."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from cotgraph.data.arrays import GraphTraces, Leanings, Mark, RaggedArray, Spans, Traces
from cotgraph.data.records import NO_ANSWER, STORED_NAMES, Part, Rollout, Step, Strategy
from cotgraph.data.spans import SPAN_FIELDS
from cotgraph.data.tables import from_rows
from cotgraph.errors import CotgraphError
from cotgraph.store import graphs, tags
from cotgraph.store.database import Database, Rows
from cotgraph.store.graphs import StoredGraph

_FIRST_COLUMNS = ["ordinal", "id", "model", "answer", "correct", "truncated", "steps", "prompt"]
_HIDDEN = STORED_NAMES | {"reasoning", "response"}
_CLUSTER_COLUMNS = [
    "id",
    "text",
    "steps",
    "rollouts",
    "graded",
    "p_correct",
    "entropy",
    "answer_entropy",
    "role",
    "theme",
    "neighbours",
]


def load_traces(database: Database, graph: StoredGraph) -> GraphTraces:
    if not graph.clustered:
        raise CotgraphError(f"{graph.name} is not clustered yet.")
    with _unchanged(database, graph):
        [rollouts] = label_rows(database, [graph])
        pages = database.read("load_clusters", build=graph.build)
    clusters = [cluster for page in pages for cluster in page["clusters"]]
    figures = dict.fromkeys(["p_correct", "entropy", "answer_entropy"], float)
    return GraphTraces(
        **vars(_labels(database, graph, rollouts)),
        paths=RaggedArray.of(row["cluster_path"] for row in rollouts),
        clusters=pd.DataFrame(clusters, columns=_CLUSTER_COLUMNS).astype(figures),
    )


def load_labels(database: Database, graph: StoredGraph) -> Traces:
    """A graph's rollouts with their labels, whether or not it is clustered."""
    [rollouts] = label_rows(database, [graph])
    return _labels(database, graph, rollouts)


def _labels(database: Database, graph: StoredGraph, rollouts: Rows) -> Traces:
    with _unchanged(database, graph):
        levels = database.read("load_levels", build=graph.build)
        marks = tags.load_tags(database, [graph])
    nodes = {
        level: _table(rows).drop(columns=["graph", "cotgraph_build", "ordinal"], errors="ignore")
        for level in SPAN_FIELDS
        if (rows := [row["fields"] for row in levels if row["level"] == level])
    }
    return as_traces(rollouts, nodes, marks)


def as_traces(rollouts: Rows, nodes: dict[str, pd.DataFrame], marks: Sequence[Mark]) -> Traces:
    """`rollouts` are the properties of stored rollouts."""
    properties = sorted({name for row in rollouts for name in row} - _HIDDEN - set(_FIRST_COLUMNS))
    answers = list(dict.fromkeys(each for row in rollouts for each in row.get("leaning_path", ())))
    calls = [[p.tool for p in _parts(row) if p.kind == "action"] for row in rollouts]
    return Traces(
        rollouts=from_rows(rollouts, [*_FIRST_COLUMNS, *properties, "changes", "settled"]),
        rows=np.arange(len(rollouts)),
        nodes=nodes,
        spans={
            level: _spans(rollouts, SPAN_FIELDS[level], nodes[level]["id"].tolist())
            for level in nodes
        },
        leanings=Leanings(answers, _spans(rollouts, ("leaning_path", "leaning_starts"), answers)),
        **tags.as_fields(marks),
        calls=calls if any(calls) else (),
    )


def load_rollouts(database: Database, graph: StoredGraph) -> list[Rollout]:
    with _unchanged(database, graph):
        [rollouts] = rollouts_of(database, [graph])
    return rollouts


def load_strategies(database: Database, graph: StoredGraph) -> list[Strategy]:
    [strategies] = strategies_of(database, [graph])
    return strategies


def load_steps(database: Database, graph: StoredGraph) -> Iterator[list[Step]]:
    """Each rollout's steps as they were stored, whatever the splitter would make of it now."""
    with _unchanged(database, graph):
        rollouts = list(offsets_of(database, [graph]))
    return (_steps(reasoning, offsets) for reasoning, offsets in rollouts)


# These read many graphs at once. The caller checks afterwards that none has changed.


def label_rows(database: Database, stored: Sequence[StoredGraph]) -> Iterator[Rows]:
    """For each graph, the properties of its rollouts, without their long texts."""
    prompts: dict[str | None, str | None] = {}
    for row in database.stream("load_labels", builds=_builds(stored)):
        yield _sharing_prompts(row["rollouts"], prompts)


def rollouts_of(
    database: Database, stored: Sequence[StoredGraph], like: Sequence[Rollout] | None = None
) -> Iterator[list[Rollout]]:
    """Each graph's rollouts: all, or those with the model of one of `like`, and its checkpoint or none."""
    sources = None
    if like is not None:
        pairs = {(rollout.model, rollout.checkpoint) for rollout in like}
        pairs |= {(rollout.model, None) for rollout in like}
        sources = [["" if each is None else each for each in pair] for pair in pairs]
    prompts: dict[str | None, str | None] = {}
    for row in database.stream("load_rollouts", builds=_builds(stored), sources=sources):
        yield [_rollout(fields) for fields in _sharing_prompts(row["rollouts"], prompts)]


def strategies_of(database: Database, stored: Sequence[StoredGraph]) -> Iterator[list[Strategy]]:
    with_cues = [graph for graph in stored if graph.fields["strategies"]]
    rows = iter(database.read("load_strategies", builds=_builds(with_cues)) if with_cues else ())
    for graph in stored:
        found = next(rows)["strategies"] if graph.fields["strategies"] else []
        yield [Strategy(key, description, tuple(cues)) for key, description, cues in found]


def texts_of(
    database: Database, places: Sequence[tuple[str, int]]
) -> list[tuple[Rollout, list[Step]]]:
    """Some rollouts with their steps, each given by its graph's name and its ordinal."""
    rows = database.read("load_some_rollouts", places=[list(place) for place in places])
    return [
        (_rollout(fields), _steps(fields["reasoning"], fields["cotgraph_offsets"]))
        for fields in (row["fields"] for row in rows)
    ]


def answers_of(database: Database, stored: Sequence[StoredGraph]) -> Iterator[Counter[str]]:
    """For each graph, how many rollouts give each answer."""
    for row in database.stream("load_answers", builds=_builds(stored)):
        yield Counter({value: count for value, count in row["answers"] if value != NO_ANSWER})


def offsets_of(
    database: Database, stored: Sequence[StoredGraph]
) -> Iterator[tuple[str, list[int]]]:
    """Each rollout's reasoning, and where its steps start and end, in turn."""
    for row in database.stream("load_offsets", builds=_builds(stored)):
        yield from row["rollouts"]


def load_prefixes(database: Database, graph: StoredGraph) -> Rows:
    """The properties of each resampled prefix, with its rollout's `ordinal`."""
    with _unchanged(database, graph):
        return [row["fields"] for row in database.read("load_prefixes", build=graph.build)]


@contextmanager
def _unchanged(database: Database, graph: StoredGraph) -> Iterator[None]:
    """Neo4j shows each commit at once, even to a read that is under way."""
    yield
    current = graphs.find(database, graph.name)
    if current is None or current.version != graph.version:
        raise graphs.changed_meanwhile(graph.name)


def _steps(reasoning: str, offsets: Sequence[int]) -> list[Step]:
    bounds = zip(offsets[::2], offsets[1::2], strict=True)
    return [Step(reasoning[start:end], start, end) for start, end in bounds]


def _builds(stored: Sequence[StoredGraph]) -> list[str]:
    return [graph.build for graph in stored]


def _sharing_prompts(rollouts: Rows, prompts: dict[str | None, str | None]) -> Rows:
    """A prompt can be longer than the reasoning, so equal ones are held once."""
    for rollout in rollouts:
        prompt = rollout.get("prompt")
        rollout["prompt"] = prompts.setdefault(prompt, prompt)
    return rollouts


def _rollout(row: Mapping[str, Any]) -> Rollout:
    return Rollout.from_flat(row, _parts(row), tuple(row.get("cotgraph_results", ())))


def _table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    return from_rows(
        rows, ["id", *sorted({"position", *(name for row in rows for name in row)} - {"id"})]
    )


def _spans(rollouts: Rows, fields: tuple[str, str], ids: Sequence[object]) -> Spans:
    labels, starts = fields
    row_of = {name: row for row, name in enumerate(ids)}
    return Spans(
        RaggedArray.of([row_of[name] for name in rollout.get(labels, ())] for rollout in rollouts),
        RaggedArray.of(rollout.get(starts, ()) for rollout in rollouts),
    )


def _parts(row: Mapping[str, Any]) -> tuple[Part, ...]:
    if "cotgraph_parts" not in row:
        return ()
    parts = [Part(*each) for each in json.loads(row["cotgraph_parts"])]
    for at, whole in enumerate(row.get("cotgraph_whole") or ()):
        parts[at] = parts[at]._replace(whole=whole)
    return tuple(parts)
