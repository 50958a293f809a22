"""Studies: named sets of graphs, whose rollouts are read together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from cotgraph.data.arrays import RaggedArray, Traces
from cotgraph.data.records import ROLE_NAMES
from cotgraph.errors import InputError
from cotgraph.interface import option
from cotgraph.store import graphs
from cotgraph.store.database import Database, Transaction
from cotgraph.store.graphs import StoredGraph
from cotgraph.store.read import as_traces
from cotgraph.text import some


@dataclass(frozen=True)
class StoredStudy:
    name: str
    graphs: list[StoredGraph]
    ingested: bool
    """Its graphs were made with it, and so go with it."""

    @property
    def version(self) -> str:
        return " ".join(graph.version for graph in self.graphs)


def all_studies(database: Database, name: str | None = None) -> list[StoredStudy]:
    return [
        StoredStudy(
            row["study"]["name"], list(map(StoredGraph, row["graphs"])), row["study"]["ingested"]
        )
        for row in database.read("studies", name=name)
    ]


def find(database: Database, name: str) -> StoredStudy | None:
    return next(iter(all_studies(database, name)), None)


def get(database: Database, name: str) -> StoredStudy:
    if study := find(database, name):
        return study
    names = some([study.name for study in all_studies(database)])
    mend = f"The studies are: {names}." if names else "An ingest of several problems makes one."
    raise InputError(f"There is no study named {name}. {mend}")


def gather(database: Database, name: str, members: Sequence[str], *, ingested: bool) -> None:
    """Make a study of these graphs, in place of any of that name. With no graph, there is none."""

    def write(transaction: Transaction) -> None:
        transaction.run("lock")
        if transaction.run("graph", name=name):
            raise InputError(f"A graph is named {name}. Choose another {option('name')}.")
        transaction.run("gather_study", name=name, graphs=list(members), ingested=ingested)

    database.write(write)


def remove(database: Database, study: StoredStudy) -> list[str]:
    """Remove a study, and the graphs that were ingested with it and are in no other. Names those."""
    others = [each for each in all_studies(database) if each.name != study.name]
    shared = {graph.name for each in others for graph in each.graphs}
    own = [graph.name for graph in study.graphs if study.ingested and graph.name not in shared]
    graphs.remove(database, *own)
    gather(database, study.name, [], ingested=study.ingested)
    return own


def load_traces(database: Database, study: StoredStudy) -> Traces:
    """All rollouts, with what problems share: roles, strategies, leanings and tags.

    Clusters belong to one problem, so there are none. The column `graph` names a
    rollout's graph, and `ordinal` its place there.
    """
    found = database.read("load_study", builds=[graph.build for graph in study.graphs])
    if get(database, study.name).version != study.version:
        raise graphs.changed_meanwhile(study.name)
    rollouts = [rollout for row in found for rollout in row["rollouts"]]
    tags: dict[str, list[list[int]]] = defaultdict(lambda: [[] for _ in rollouts])
    first = 0
    for graph, row in zip(study.graphs, found, strict=True):
        # A merged graph can hold several problems.
        several = len({rollout.get("problem") for rollout in row["rollouts"]}) > 1
        for rollout in row["rollouts"]:
            rollout["problem"] = graph.name + f"/{rollout.get('problem')}" * several
        for name, steps in row["tags"]:
            own = tags[name]
            for ordinal, index in sorted(steps):
                own[first + ordinal].append(index)
        first += len(row["rollouts"])
    described: dict[str, dict[str, str]] = {"role": ROLE_NAMES}
    if strategies := dict(each for row in found for each in row["strategies"]):
        described["strategy"] = strategies
    traces = as_traces(
        rollouts,
        {
            level: pd.DataFrame(list(names.items()), columns=["id", "description"])
            for level, names in described.items()
        },
        {name: RaggedArray.of(steps) for name, steps in tags.items()},
    )
    traces.rollouts["graph"] = [rollout["graph"] for rollout in rollouts]
    traces.rollouts["algorithm"] = ["algorithm" in rollout for rollout in rollouts]
    return traces
