"""Which graphs the store holds, and how one appears and disappears in a single transaction.

Nodes belong to a *build* by the key in `cotgraph_build`, and nothing without such a key is ever
changed. A build is written as a draft, whose nodes have no `graph` yet. Publishing names them.
"""

import json
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from cotgraph.data.settings import BuildSettings
from cotgraph.errors import DatabaseError, InputError
from cotgraph.interface import option, spelled
from cotgraph.store import writers
from cotgraph.store.database import Database, Rows, Transaction
from cotgraph.text import some

T = TypeVar("T")

_ABANDONED_AFTER_SECONDS = 3600


@dataclass(frozen=True)
class StoredGraph:
    """The `Graph` node."""

    fields: Mapping[str, Any]

    @property
    def name(self) -> str:
        return str(self.fields["name"])

    @property
    def build(self) -> str:
        return str(self.fields["cotgraph_build"])

    @property
    def version(self) -> str:
        """Changes with all but the filling in of a part, which outdates nothing that was read."""
        return f"{self.build}-{self.fields['revision']}"

    @property
    def filled(self) -> list[str]:
        """The computed parts that the graph has, "roles" (with leanings) and "ideas"."""
        return list(self.fields.get("filled", ()))

    @property
    def edits(self) -> dict[str, Any]:
        """A user's choices, by name, which a graph that is built from this one inherits."""
        return dict(json.loads(self.fields.get("edits", "{}")))

    @property
    def built_bytes(self) -> int:
        """The size of its text when it was last clustered as a whole."""
        return int(self.fields.get("built_bytes", self.fields["text_bytes"]))

    @property
    def expected(self) -> str | None:
        return self.fields.get("expected")

    @property
    def settings(self) -> BuildSettings:
        return BuildSettings(**{"exact": True} | json.loads(self.fields["settings"]))


def all_graphs(database: Database) -> list[StoredGraph]:
    return [StoredGraph(row["graph"]) for row in database.read("graphs")]


def find(database: Database, name: str) -> StoredGraph | None:
    return _only(database.read("graph", name=name))


def get(database: Database, name: str) -> StoredGraph:
    if graph := find(database, name):
        return graph
    names = some([graph.name for graph in all_graphs(database)], 30)
    if studies := database.read("studies", name=name):
        own = some([graph["name"] for graph in studies[0]["graphs"]])
        raise InputError(f"{name} is a study. Choose one of its graphs: {own}.")
    how = spelled(python="ingest", terminal="cotgraph ingest", dashboard="Import")
    mend = f"The graphs are: {names}." if names else f"Make one with {how}."
    raise InputError(f"There is no graph named {name}. {mend}")


def name_taken(name: str) -> InputError:
    return InputError(
        f"A graph named {name} exists. Choose another {option('name')}, "
        f"or use {option('replace', True)} or {option('append', True)}."
    )


def changed_meanwhile(name: str) -> InputError:
    return InputError(f"The graph {name} was changed by another command meanwhile. Try again.")


def remove(database: Database, *names: str) -> None:
    def retire(transaction: Transaction) -> None:
        transaction.run("lock")
        for name in names:
            if graph := _only(transaction.run("graph", name=name)):
                _retire(transaction, graph)

    database.write(retire)
    clear_leftovers(database)


def revise(
    database: Database, graph: StoredGraph, work: Callable[[Transaction], object], **fields: object
) -> None:
    """Change a graph in one transaction, provided that it is still as `graph` saw it."""

    def change(transaction: Transaction) -> None:
        revision(transaction, graph, **fields)
        work(transaction)

    database.write(change)


def revision(transaction: Transaction, graph: StoredGraph, **fields: object) -> None:
    """Record that this transaction changes a graph, which must still be as `graph` saw it."""
    lock_unchanged(transaction, graph)
    transaction.run("revise", build=graph.build, fields=fields)


def filling(transaction: Transaction, graph: StoredGraph, part: str, **fields: object) -> None:
    """Record that this transaction completes a computed part of a graph."""
    lock_unchanged(transaction, graph)
    transaction.run("mark_filled", build=graph.build, part=part, fields=fields)


def lock_unchanged(transaction: Transaction, graph: StoredGraph) -> None:
    transaction.run("lock")
    current = _only(transaction.run("graph", name=graph.name))
    if current is None or current.version != graph.version:
        raise changed_meanwhile(graph.name)


@dataclass(frozen=True)
class Draft:
    database: Database
    build: str
    transaction: Transaction | None = None
    """The one transaction that a small draft is written in."""

    def write(self, work: Callable[[Transaction], T]) -> T:
        if self.transaction:
            return work(self.transaction)

        def guarded(transaction: Transaction) -> T:
            if not transaction.run("touch_draft", build=self.build):
                raise DatabaseError(
                    "This build lay idle for too long and was cleared. Run it again."
                )
            return work(transaction)

        return self.database.write(guarded)

    def run(self, name: str, /, **parameters: object) -> Rows:
        return self.write(lambda transaction: transaction.run(name, build=self.build, **parameters))

    def publish(self, fields: Mapping[str, Any], replace: bool | StoredGraph) -> None:
        """Become the graph `fields["name"]`, in place of any, none or just one graph of that name."""
        name = fields["name"]

        def swap(transaction: Transaction) -> None:
            transaction.run("lock")
            old = _only(transaction.run("graph", name=name))
            if isinstance(replace, StoredGraph) and (not old or old.version != replace.version):
                raise changed_meanwhile(name)
            if old and not replace:
                raise name_taken(name)
            if transaction.run("studies", name=name):
                raise InputError(f"A study is named {name}. Choose another {option('name')}.")
            transaction.run("name_nodes", build=self.build, name=name)
            transaction.run("publish", build=self.build, fields=fields, replaced=old and old.build)
            if old:
                _retire(transaction, old)

        self.write(swap)


@contextmanager
def drafting(database: Database) -> Iterator[Draft]:
    """A new draft. Whatever is not published when the context ends is cleared."""
    clear_leftovers(database)
    build = uuid.uuid4().hex
    writer = writers.this_process()
    writers.in_use.add(build)
    database.write(lambda transaction: transaction.run("open_draft", build=build, writer=writer))
    try:
        yield Draft(database, build)
    finally:
        writers.in_use.discard(build)
        # If the database is gone, the next command that writes does the clearing.
        with suppress(DatabaseError):
            database.write(lambda transaction: transaction.run("give_up_draft", build=build))
            clear_leftovers(database)


def draft_at_once(database: Database, work: Callable[[Draft], None]) -> None:
    """Write and publish a small draft in one transaction, which saves most trips to the disk."""

    def write(transaction: Transaction) -> None:
        draft = Draft(database, uuid.uuid4().hex, transaction)
        draft.run("open_draft", writer=None)
        work(draft)

    database.write(write)
    clear_leftovers(database)


def clear_leftovers(database: Database) -> None:
    """Delete retired graphs, and the drafts of writers that have died."""
    for draft in database.read("drafts"):
        if draft["idle"] > _ABANDONED_AFTER_SECONDS or not writers.may_live(
            draft["writer"], draft["build"]
        ):
            for step in ("clear_rollouts", "clear_clusters", "clear_links", "clear_rest"):
                while database.write(partial(_clear, step=step, build=draft["build"])):
                    pass


def _clear(transaction: Transaction, step: str, build: str) -> bool:
    # The draft is locked first, so a build that has just been published is left alone.
    if not transaction.run("give_up_draft", build=build):
        return False
    return bool(transaction.run(step, build=build)[0]["deleted"])


def _retire(transaction: Transaction, graph: StoredGraph) -> None:
    transaction.run("name_nodes", build=graph.build, name=None)
    transaction.run("retire", build=graph.build)


def _only(rows: Rows) -> StoredGraph | None:
    return StoredGraph(rows[0]["graph"]) if rows else None
