"""Which graphs the store holds, and how one appears and disappears in a single transaction.

Nodes belong to a *build* by the key in `cotgraph_build`, and nothing without such a key is ever
changed. A build is written as a draft, whose nodes have no `graph` yet. Publishing names them.
"""

import json
import os
import socket
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import psutil

from cotgraph.data.settings import BuildSettings
from cotgraph.errors import DatabaseError, InputError
from cotgraph.store.database import Database, Rows, Transaction

T = TypeVar("T")

_ABANDONED_AFTER_SECONDS = 3600
_open_drafts: set[str] = set()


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
        """Changes whenever anything in the graph does."""
        return f"{self.build}-{self.fields['revision']}"

    @property
    def expected(self) -> str | None:
        return self.fields.get("expected")

    @property
    def settings(self) -> BuildSettings:
        return BuildSettings(**json.loads(self.fields["settings"]))


def all_graphs(database: Database) -> list[StoredGraph]:
    return [StoredGraph(row["graph"]) for row in database.read("graphs", name=None)]


def find(database: Database, name: str) -> StoredGraph | None:
    return _only(database.read("graphs", name=name))


def get(database: Database, name: str) -> StoredGraph:
    if graph := find(database, name):
        return graph
    names = ", ".join(graph.name for graph in all_graphs(database))
    mend = f"The graphs are: {names}." if names else "Make one with cotgraph ingest."
    raise InputError(f"There is no graph named {name}. {mend}")


def name_taken(name: str) -> InputError:
    return InputError(
        f"A graph named {name} exists. Choose another --name, or use --replace or --append."
    )


def changed_meanwhile(name: str) -> InputError:
    return InputError(f"The graph {name} was changed by another command meanwhile. Try again.")


def remove(database: Database, name: str) -> None:
    def retire(transaction: Transaction) -> None:
        transaction.run("lock")
        if graph := _only(transaction.run("graphs", name=name)):
            _retire(transaction, graph)

    get(database, name)
    database.write(retire)
    clear_leftovers(database)


def revise(
    database: Database, graph: StoredGraph, work: Callable[[Transaction], object], **fields: object
) -> None:
    """Change a graph in one transaction, provided that it is still as `graph` saw it."""

    def change(transaction: Transaction) -> None:
        transaction.run("lock")
        current = _only(transaction.run("graphs", name=graph.name))
        if current is None or current.version != graph.version:
            raise changed_meanwhile(graph.name)
        transaction.run("revise", build=graph.build, fields=fields)
        work(transaction)

    database.write(change)


@dataclass(frozen=True)
class Draft:
    database: Database
    build: str

    def write(self, work: Callable[[Transaction], T]) -> T:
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
            old = _only(transaction.run("graphs", name=name))
            if isinstance(replace, StoredGraph) and (not old or old.version != replace.version):
                raise changed_meanwhile(name)
            if old and not replace:
                raise name_taken(name)
            if old:
                _retire(transaction, old)
            transaction.run("name_nodes", build=self.build, name=name)
            transaction.run("publish", build=self.build, fields=fields)

        self.write(swap)


@contextmanager
def drafting(database: Database) -> Iterator[Draft]:
    """A new draft. Whatever is not published when the context ends is cleared."""
    clear_leftovers(database)
    build = uuid.uuid4().hex
    writer = _describe(os.getpid())
    _open_drafts.add(build)
    database.write(lambda transaction: transaction.run("open_draft", build=build, writer=writer))
    try:
        yield Draft(database, build)
    finally:
        _open_drafts.discard(build)
        # If the database is gone, the next command that writes does the clearing.
        with suppress(DatabaseError):
            database.write(lambda transaction: transaction.run("give_up_draft", build=build))
            clear_leftovers(database)


def clear_leftovers(database: Database) -> None:
    """Delete retired graphs, and the drafts of writers that have died."""
    for draft in database.read("drafts"):
        if draft["idle"] > _ABANDONED_AFTER_SECONDS or not _may_live(
            draft["writer"], draft["build"]
        ):
            for step in ("clear_rollouts", "clear_clusters", "clear_rest"):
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


def _describe(pid: int) -> str:
    return json.dumps([socket.gethostname(), pid, psutil.Process(pid).create_time()])


def _may_live(writer: str | None, build: str) -> bool:
    if writer is None:
        return False
    host, pid, born = json.loads(writer)
    if host != socket.gethostname():
        return True
    if pid == os.getpid():
        return build in _open_drafts
    try:
        process = psutil.Process(pid)
        return (
            abs(process.create_time() - float(born)) < 5
            and process.status() != psutil.STATUS_ZOMBIE
        )
    except psutil.NoSuchProcess:
        return False
