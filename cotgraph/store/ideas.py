"""A graph's ideas in the store. Each write is one transaction under the writers' lock.

(:CotgraphIdeaSet)    all ideas that were found, as arrays: they are thousands, and overlap
(:CotgraphQuotation)  one whose quotation was checked. It outlives an append and a rebuild
(:Idea)               one that `why` reports, with an edge from each step that says it
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from cotgraph.data.arrays import Mark, RaggedArray
from cotgraph.store import graphs
from cotgraph.store.database import Database, Rows, Transaction
from cotgraph.store.graphs import StoredGraph
from cotgraph.store.hidden import Hidden


@dataclass(frozen=True, kw_only=True)
class StoredQuotation:
    idea: int
    is_expression: bool
    text: str | None
    """None if no wording has ever fitted, so that no user has seen the idea."""
    agreement: float | None
    """None if `text` did not fit when it was last checked."""
    members: list[str]
    rollouts: int
    """How many the graph had when `members` were chosen."""
    checked: bool
    """`agreement` was measured on this build."""


def load_idea_set(database: Database, graph: StoredGraph) -> bytes | None:
    rows = database.read("load_idea_set", build=graph.build, rollouts=graph.fields["rollouts"])
    return rows[0]["arrays"] if rows else None


def add_idea_set(database: Database, graph: StoredGraph, arrays: bytes) -> bytes:
    """Gives what is stored, which is another command's if that was first."""
    database.require_space(0, len(arrays))
    row = _write(
        database, graph, "create_idea_set", rollouts=graph.fields["rollouts"], arrays=arrays
    )
    return bytes(row["arrays"])


def load_quotations(database: Database, graph: StoredGraph) -> list[StoredQuotation]:
    rows = database.read("load_quotations", build=graph.build)
    return [StoredQuotation(**row["fields"]) for row in rows]


def add_quotation(
    database: Database, graph: StoredGraph, quotation: StoredQuotation
) -> StoredQuotation:
    """Gives what is stored, which is another command's if that was first."""
    row = _write(database, graph, "set_quotation", fields=asdict(quotation))
    return StoredQuotation(**row["fields"])


def kept_quotations(database: Database, source: StoredGraph) -> Rows:
    """The rows for `create_quotations`, by which a graph keeps the ideas of its first source."""
    shown = [each for each in load_quotations(database, source) if each.text is not None]
    return [asdict(replace(each, checked=False)) for each in shown]


def write_reported(
    database: Database,
    graph: StoredGraph,
    paths: RaggedArray,
    ideas: Sequence[Mark],
    **fields: Any,
) -> None:
    """Replace a graph's `Idea` nodes, and set `fields` on the graph. Those of format 2 stay."""
    ideas = list(ideas)
    reported = {idea.fields["id"] for idea in ideas}
    for row in database.read("load_unchecked_ideas", build=graph.build):
        if row["fields"]["id"] not in reported:
            bounds = np.searchsorted(row["ordinals"], np.arange(len(paths) + 1))
            ideas.append(Mark(row["fields"], RaggedArray(np.array(row["indices"]), bounds)))
    database.require_space(len(paths.items) // 10, 0)
    with graphs.drafting(database) as draft:
        show = Hidden(draft, graph.build, graph.name, paths).marks("Idea", ideas)

        def swap(transaction: Transaction) -> None:
            graphs.filling(transaction, graph, "ideas", **fields)
            show(transaction)

        draft.write(swap)


def _write(
    database: Database, graph: StoredGraph, statement: str, **parameters: object
) -> dict[str, Any]:
    def write(transaction: Transaction) -> dict[str, Any]:
        transaction.run("lock")
        rows = transaction.run(statement, build=graph.build, **parameters)
        if not rows:
            raise graphs.changed_meanwhile(graph.name)
        return rows[0]

    return database.write(write)
