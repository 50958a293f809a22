"""Reading all of a study's rollouts at once, graph after graph."""

from array import array
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd

from cotgraph.data.arrays import RaggedArray, Steps, Traces
from cotgraph.data.records import ROLE_NAMES, Rollout
from cotgraph.errors import InputError
from cotgraph.levels import ROLE, SPAN_LEVELS
from cotgraph.store import read, tags
from cotgraph.store.database import Database, Rows
from cotgraph.store.graphs import StoredGraph
from cotgraph.store.studies import StoredStudy


def load_traces(database: Database, study: StoredStudy) -> Traces:
    """All rollouts, with what problems share: roles, strategies, leanings and tags.

    The column `graph` names a rollout's graph, and `ordinal` its place there.
    """
    stored = study.graphs
    if not stored:
        raise InputError(f"The study {study.name} has no problem yet. Run its ingest again.")
    by_graph = list(read.label_rows(database, stored))
    nodes = _shared_nodes(database, stored)
    marks = tags.load_tags(database, stored)
    study.require_unchanged()
    _name_problems(stored, by_graph)
    rollouts = list(chain.from_iterable(by_graph))
    traces = read.as_traces(rollouts, nodes, marks)
    traces.rollouts["graph"] = [rollout["graph"] for rollout in rollouts]
    traces.rollouts["algorithm"] = ["algorithm" in rollout for rollout in rollouts]
    return traces


def _shared_nodes(database: Database, stored: Sequence[StoredGraph]) -> dict[str, pd.DataFrame]:
    """The nodes of the levels that mean the same in every problem. Every study has all roles."""
    described = {ROLE.name: ROLE_NAMES}
    others = {
        level.label: level.name
        for level in SPAN_LEVELS
        if not level.needs_clusters and level is not ROLE
    }
    builds = [graph.build for graph in stored]
    for row in database.read("load_level_names", builds=builds, labels=list(others)):
        described.setdefault(others[row["label"]], {})[row["id"]] = row["description"]
    return {
        level: pd.DataFrame(list(names.items()), columns=["id", "description"])
        for level, names in described.items()
    }


def load_rollouts(database: Database, study: StoredStudy) -> list[Rollout]:
    rollouts = list(chain.from_iterable(read.rollouts_of(database, study.graphs)))
    study.require_unchanged()
    return rollouts


def load_steps(database: Database, study: StoredStudy) -> Steps:
    """The distinct texts come in the order of their first use."""
    numbers: dict[str, int] = {}
    wordings = array("q")
    all_offsets = array("q")
    bounds = array("q", [0])
    for reasoning, offsets in read.offsets_of(database, study.graphs):
        wordings.extend(
            numbers.setdefault(reasoning[start:end], len(numbers))
            for start, end in zip(offsets[::2], offsets[1::2], strict=True)
        )
        all_offsets.extend(offsets)
        bounds.append(len(wordings))
    study.require_unchanged()
    columns = (wordings, all_offsets[::2], all_offsets[1::2])
    return Steps(
        list(numbers), *(RaggedArray(np.array(each), np.array(bounds)) for each in columns)
    )


def _name_problems(stored: Sequence[StoredGraph], by_graph: Sequence[Rows]) -> None:
    """A problem keeps the input's name for it. Where that is missing or not its alone, the graph's."""
    given = [{rollout.get("problem") for rollout in rollouts} for rollouts in by_graph]
    claims = Counter(
        name for graph, names in zip(stored, given, strict=True) for name in {graph.name, *names}
    )
    for graph, names, rollouts in zip(stored, given, by_graph, strict=True):
        several = len(names - {None}) > 1  # A merged graph can hold several problems.
        only = next(iter(names - {None}), None)
        for rollout in rollouts:
            name = rollout.get("problem") if several else only
            if name is not None and claims[name] == 1:
                rollout["problem"] = name
            elif several:
                rollout["problem"] = f"{graph.name}/{name}"
            else:
                rollout["problem"] = graph.name
