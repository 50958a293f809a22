"""Studies: named sets of graphs. A study owns the graphs that its ingests made, and no others.

An ingest or a removal takes many transactions, each of which leaves every graph whole. Until the
last, the study is marked `unfinished`.
"""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from cotgraph.data.cache import forget
from cotgraph.errors import InputError
from cotgraph.interface import option
from cotgraph.progress import note
from cotgraph.store import graphs
from cotgraph.store.database import Database, Rows, Transaction
from cotgraph.store.graphs import StoredGraph
from cotgraph.text import some

_ROLLOUTS_A_BATCH = 20_000
_ROLLOUTS_LIKE_A_GRAPH = 10
"""A graph's own nodes weigh about as much as so many rollouts."""


@dataclass(frozen=True)
class StoredStudy:
    """The `Study` node."""

    database: Database = field(repr=False, compare=False)
    fields: Mapping[str, Any]
    totals: Mapping[str, int]
    """How many `graphs` it has, how many are `clustered`, and the sums of their counts."""

    @property
    def name(self) -> str:
        return str(self.fields["name"])

    @property
    def build(self) -> str:
        return str(self.fields["cotgraph_build"])

    @property
    def unfinished(self) -> Literal["ingest", "remove"] | None:
        """What is under way, or was killed."""
        return self.fields.get("unfinished")

    @property
    def version(self) -> str:
        """Changes whenever a graph comes, goes, changes or gets its finding."""
        totals = self.totals
        return f"{self.build}-{self.fields['revision']}-{totals['revisions']}-{totals['findings']}"

    @property
    def labels_version(self) -> str:
        """As `version`, but it outlives a clustering that left the problem's other labels alone."""
        revisions = self.totals["revisions"] - self.totals["only_clustered"]
        return f"{self.build}-{self.fields['revision']}-{revisions}"

    @property
    def texts_version(self) -> str:
        """Changes whenever its rollouts or steps do, but not with a tag or a clustering."""
        totals = self.totals
        return f"{self.build}-{self.fields['revision']}-{totals['rollouts']}-{totals['steps']}"

    @cached_property
    def graphs(self) -> list[StoredGraph]:
        """In order."""
        found = self.first_graphs(None)
        self.require_unchanged()
        return found

    def first_graphs(self, count: int | None) -> list[StoredGraph]:
        [row] = self.database.read("study_graphs", name=self.name, limit=count)
        return [StoredGraph(graph) for graph in row["graphs"]]

    def require_unchanged(self) -> None:
        """Neo4j shows each commit at once, even to a read that is under way."""
        current = find(self.database, self.name)
        if current is None or current.version != self.version:
            raise _changed_meanwhile(self.name)

    def require_same_texts(self) -> None:
        current = find(self.database, self.name)
        if current is None or current.texts_version != self.texts_version:
            raise _changed_meanwhile(self.name)


def all_studies(database: Database, name: str | None = None) -> list[StoredStudy]:
    rows = database.read("studies", name=name)
    return [StoredStudy(database, row["study"], row["totals"]) for row in rows]


def all_names(database: Database) -> list[str]:
    return [row["name"] for row in database.read("study_names")]


def members(database: Database) -> dict[str, list[str]]:
    """The names of each study's graphs."""
    return {row["study"]: row["graphs"] for row in database.read("study_members")}


def find(database: Database, name: str) -> StoredStudy | None:
    return next(iter(all_studies(database, name)), None)


def get(database: Database, name: str) -> StoredStudy:
    if study := find(database, name):
        return study
    names = some(all_names(database))
    mend = f"The studies are: {names}." if names else "An ingest of several problems makes one."
    raise InputError(f"There is no study named {name}. {mend}")


def warn_if_unfinished(study: StoredStudy) -> None:
    if study.unfinished == "ingest":
        note(
            f"The ingest of {study.name} is unfinished, so some rollouts may be missing. "
            "If it is not still running, run it again."
        )
    elif study.unfinished == "remove":
        note(f"The study {study.name} is partly removed. Remove it again to finish.")


def name_taken(name: str) -> InputError:
    return InputError(
        f"A study named {name} exists. Choose another {option('name')}, "
        f"or use {option('replace', True)} or {option('append', True)}."
    )


def lock_unchanged(transaction: Transaction, study: StoredStudy) -> None:
    """Take the writers' lock, provided that the study is still as `study` saw it."""
    transaction.run("lock")
    rows = transaction.run("studies", name=study.name)
    current = [StoredStudy(study.database, row["study"], row["totals"]) for row in rows]
    if [each.version for each in current] != [study.version]:
        raise _changed_meanwhile(study.name)


def create(database: Database, name: str, fields: Mapping[str, object]) -> StoredStudy:
    """A study with no graph yet."""

    def write(transaction: Transaction) -> None:
        transaction.run("lock")
        if transaction.run("studies", name=name):
            raise name_taken(name)
        _create(transaction, name, fields)

    database.write(write)
    return get(database, name)


def gather(database: Database, name: str, names: Sequence[str]) -> None:
    """Make a study of graphs that it does not own, in place of any study of that name."""

    def write(transaction: Transaction) -> None:
        transaction.run("lock")
        transaction.run("delete_study", name=name)
        build = _create(transaction, name, {})
        transaction.run("include", study=build, names=list(names), owns=False)

    database.write(write)


def update(study: StoredStudy, **fields: object) -> None:
    """Set properties of the study that outdate nothing that was read."""
    if not study.database.write(
        lambda tx: tx.run("update_study", study=study.build, fields=fields)
    ):
        raise _changed_meanwhile(study.name)


def include(
    transaction: Transaction, study: StoredStudy, names: Sequence[str], *, owns: bool
) -> None:
    transaction.run("lock")
    if not transaction.run("include", study=study.build, names=list(names), owns=owns):
        raise _changed_meanwhile(study.name)


def own_graphs(study: StoredStudy, *, all_graphs: bool = False) -> Rows:
    """The `name`, `cotgraph_build` and `rollouts` of each graph that would go with the study."""
    [row] = study.database.read("study_own_graphs", study=study.build, all=all_graphs)
    return list(row["graphs"])


def remove(database: Database, study: StoredStudy, *, all_graphs: bool = False) -> int:
    """Remove a study, with the graphs in no other study that it made, or all those. Counts them."""
    going = own_graphs(study, all_graphs=all_graphs)
    update(study, unfinished="remove")
    batch: list[str] = []
    weight = 0
    for graph in going:
        batch.append(graph["cotgraph_build"])
        weight += graph["rollouts"] + _ROLLOUTS_LIKE_A_GRAPH
        if weight >= _ROLLOUTS_A_BATCH:
            graphs.retire(database, batch)
            batch = []
            weight = 0
    graphs.retire(database, batch)
    database.write(lambda transaction: transaction.run("delete_study", name=study.name))
    forget(study.name)
    graphs.clear_leftovers(database)
    return len(going)


def _create(transaction: Transaction, name: str, fields: Mapping[str, object]) -> str:
    if transaction.run("graph", name=name):
        raise InputError(f"A graph is named {name}. Choose another {option('name')}.")
    build = uuid.uuid4().hex
    transaction.run("create_study", fields={**fields, "name": name, "cotgraph_build": build})
    return build


def _changed_meanwhile(name: str) -> InputError:
    return InputError(f"The study {name} was changed by another command meanwhile. Try again.")
