"""Which graphs the store holds, and how one appears and disappears in a single transaction.

Nodes belong to a *build* by the key in `cotgraph_build`, and nothing without such a key is ever
changed. A build is written as a draft, whose nodes have no `graph` yet. Publishing names them.
"""

import json
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from cotgraph.data.cache import forget
from cotgraph.data.settings import BuildSettings
from cotgraph.errors import DatabaseError, InputError
from cotgraph.interface import option, spelled
from cotgraph.progress import stage
from cotgraph.store import writers
from cotgraph.store.database import Database, Rows, Transaction
from cotgraph.text import some

T = TypeVar("T")

_ABANDONED_AFTER_SECONDS = 3600
_DRAFTS_A_BATCH = 50
_CLEARING_THREADS = 2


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
    def clustered(self) -> bool:
        """A study's problem has no clusters, themes or `NEXT` edges until something needs them."""
        return bool(self.fields["clustered"])

    @property
    def earlier_labels(self) -> bool:
        """Its roles and leanings were found by the rules of an earlier version."""
        return bool(self.fields.get("earlier_labels"))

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


def named(database: Database, names: Sequence[str]) -> dict[str, StoredGraph]:
    """The graphs that have one of these names."""
    return _by_name(database.read("graphs_named", names=list(names)))


def outside_studies(database: Database) -> list[StoredGraph]:
    """The graphs that are no ingested study's problems."""
    return [StoredGraph(row["graph"]) for row in database.read("graphs_outside_studies")]


def get(database: Database, name: str) -> StoredGraph:
    if graph := find(database, name):
        return graph
    study_names = [row["name"] for row in database.read("study_names")]
    if name in study_names:
        [row] = database.read("study_graphs", name=name, limit=None)
        # The problems with most rollouts have most to show.
        largest = sorted(row["graphs"], key=lambda graph: -graph["rollouts"])
        show = spelled(python="Its summary", terminal=f"cotgraph show {name}", dashboard="Problems")
        raise InputError(
            f"{name} is a study, and this needs one of its problems, such as: "
            f"{some([graph['name'] for graph in largest], 5)}.\n"
            f"{show} lists those that are most worth opening."
        )
    names = [graph.name for graph in outside_studies(database)]
    known = []
    if names:
        known.append(f"The graphs are: {some(names, 30)}.")
    if study_names:
        known.append(f"The studies are: {some(study_names, 30)}.")
    how = spelled(python="ingest", terminal="cotgraph ingest", dashboard="Import")
    mend = " ".join(known) or f"Make one with {how}."
    raise InputError(f"There is no graph named {name}. {mend}")


def name_taken(name: str) -> InputError:
    return InputError(
        f"A graph named {name} exists. Choose another {option('name')}, "
        f"or use {option('replace', True)} or {option('append', True)}."
    )


def changed_meanwhile(name: str) -> InputError:
    return InputError(f"The graph {name} was changed by another command meanwhile. Try again.")


def remove(database: Database, graph: StoredGraph) -> None:
    retire(database, [graph.build])
    clear_leftovers(database)


def retire(database: Database, builds: Sequence[str]) -> None:
    """Take graphs out of sight, in one transaction. `clear_leftovers` then deletes their nodes."""

    def write(transaction: Transaction) -> list[str]:
        transaction.run("lock")
        return _retire(transaction, builds)

    for study in database.write(write):
        forget(study)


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


def lock_unchanged(transaction: Transaction, *graphs: StoredGraph) -> None:
    transaction.run("lock")
    current = _by_name(transaction.run("graphs_named", names=[graph.name for graph in graphs]))
    for graph in graphs:
        if graph.name not in current or current[graph.name].version != graph.version:
            raise changed_meanwhile(graph.name)


@dataclass(frozen=True)
class NewGraph:
    build: str
    fields: Mapping[str, Any]
    replace: bool | StoredGraph
    """It may take the place of any graph of its name, of none, or of just this one."""

    @property
    def name(self) -> str:
        return str(self.fields["name"])


def publish(transaction: Transaction, new: Sequence[NewGraph]) -> None:
    """Make the `Graph` nodes of builds whose other nodes are written, and have their graph's name."""
    transaction.run("lock")
    stored = _by_name(transaction.run("graphs_named", names=[graph.name for graph in new]))
    study_names = {row["name"] for row in transaction.run("study_names")}
    rows = []
    for graph in new:
        old = stored.get(graph.name)
        if isinstance(graph.replace, StoredGraph) and (
            not old or old.version != graph.replace.version
        ):
            raise changed_meanwhile(graph.name)
        if old and not graph.replace:
            raise name_taken(graph.name)
        if graph.name in study_names:
            raise InputError(f"A study is named {graph.name}. Choose another {option('name')}.")
        fields = {"revision": 0, **graph.fields, "cotgraph_build": graph.build}
        rows.append(
            {
                "fields": fields,
                "replaced": old.build if old else None,
                "succeeds": isinstance(graph.replace, StoredGraph),
            }
        )
    transaction.run("publish", rows=rows)
    if stored:
        _retire(transaction, [old.build for old in stored.values()])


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

    def publish(
        self,
        fields: Mapping[str, Any],
        replace: bool | StoredGraph,
        also: Callable[[Transaction], object] | None = None,
    ) -> None:
        """Become the graph `fields["name"]`, and do `also` in the same transaction."""

        def swap(transaction: Transaction) -> None:
            transaction.run("name_nodes", builds=[self.build], name=fields["name"])
            publish(transaction, [NewGraph(self.build, fields, replace)])
            transaction.run("close_draft", build=self.build)
            if also:
                also(transaction)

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
            database.write(lambda transaction: transaction.run("give_up_drafts", builds=[build]))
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
    dead = [
        draft["build"]
        for draft in database.read("drafts")
        if draft["idle"] > _ABANDONED_AFTER_SECONDS
        or not writers.may_live(draft["writer"], draft["build"])
    ]
    batches = [dead[at : at + _DRAFTS_A_BATCH] for at in range(0, len(dead), _DRAFTS_A_BATCH)]
    if len(batches) == 1:
        _clear(database, dead)
    elif batches:
        pool = ThreadPoolExecutor(_CLEARING_THREADS)
        try:
            with stage("Deleting", len(dead)) as advance:
                for count in pool.map(partial(_clear, database), batches):
                    advance(count)
        finally:
            pool.shutdown(cancel_futures=True)


def _clear(database: Database, builds: list[str]) -> int:
    def delete_some(transaction: Transaction, step: str) -> bool:
        # The drafts are locked first, so a build that has just been published is left alone.
        drafts = [row["build"] for row in transaction.run("give_up_drafts", builds=builds)]
        return bool(drafts and transaction.run(step, builds=drafts)[0]["deleted"])

    for step in ("clear_rollouts", "clear_clusters", "clear_links", "clear_rest"):
        while database.write(partial(delete_some, step=step)):
            pass
    return len(builds)


def _retire(transaction: Transaction, builds: Sequence[str]) -> list[str]:
    """Names the studies that lose a graph."""
    transaction.run("name_nodes", builds=list(builds), name=None)
    for build in builds:
        forget(build)
    return [row["name"] for row in transaction.run("retire", builds=list(builds))]


def _by_name(rows: Rows) -> dict[str, StoredGraph]:
    return {row["graph"]["name"]: StoredGraph(row["graph"]) for row in rows}


def _only(rows: Rows) -> StoredGraph | None:
    return StoredGraph(rows[0]["graph"]) if rows else None
