"""Reading and writing the tags of many graphs at once.

Each graph has a `Tag` node of its own. A tag on the reasoning has an edge from each marked step, and
one on the response has an edge from each marked rollout, with the offsets of what it marks.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from cotgraph.data.arrays import Mark, Offsets, RaggedArray
from cotgraph.store.database import Database, Rows
from cotgraph.store.graphs import StoredGraph

_EDGES_A_BATCH = 30_000


class Marked(NamedTuple):
    """The tags of one graph's rollouts, from the ordinal `first` on."""

    build: str
    graph: str | None
    """None while the graph is a draft."""
    first: int
    marks: Sequence[Mark]


def add_marks(run: Callable[..., Rows], graphs: Sequence[Marked]) -> None:
    """Tag rollouts that have just been written, and make the `Tag` nodes that are missing.

    `run` runs one of the store's statements, as `Transaction.run` does.
    """
    tags = [(graph, mark) for graph in graphs for mark in graph.marks]
    if not tags:
        return
    rows = [
        {"build": graph.build, "fields": {**mark.fields, "graph": graph.graph}}
        for graph, mark in tags
    ]
    nodes = run("merge_tags", rows=rows)
    links = [
        {"build": graph.build, "ordinal": graph.first + row, "node": node["node"], **marked}
        for (graph, mark), node in zip(tags, nodes, strict=True)
        for row, marked in marked_rollouts(mark)
    ]
    for batch in link_batches(links):
        run("link_tags", rows=batch)


def marked_rollouts(mark: Mark) -> Iterator[tuple[int, dict[str, list[int]]]]:
    """The row of each rollout that has a tag, and what `link_tags` needs to know of its marks."""
    for row in np.flatnonzero(mark.counts).tolist():
        if mark.offsets is None:
            yield row, {"steps": mark.steps[row].tolist()}
        else:
            starts, ends = mark.offsets
            yield row, {"steps": [], "starts": starts[row].tolist(), "ends": ends[row].tolist()}


def link_batches(links: Rows) -> list[Rows]:
    batches = defaultdict(list)
    sizes = accumulate(len(link["steps"]) + 5 for link in links)
    for link, size in zip(links, sizes, strict=True):
        batches[size // _EDGES_A_BATCH].append(link)
    return list(batches.values())


def load_rules(database: Database, builds: Sequence[str]) -> dict[str, dict[str, str]]:
    """For each build, the written rule of each of its tags."""
    rules: dict[str, dict[str, str]] = {build: {} for build in builds}
    for row in database.read("load_rules", builds=list(builds)):
        rules[row["build"]][row["name"]] = row["rule"]
    return rules


def load_tags(database: Database, graphs: Sequence[StoredGraph]) -> list[Mark]:
    """One mark for each name, over the rollouts of all the graphs, graph after graph.

    A name that marks steps in one graph and responses in another is left out. It is still a property.
    """
    bounds = [0, *accumulate(graph.fields["rollouts"] for graph in graphs)]
    marks = []
    for tag in database.read("load_tags", builds=[graph.build for graph in graphs]):
        if len(tag["on_response"]) > 1:
            continue
        steps: list[list[int]] = [[] for _ in range(bounds[-1])]
        starts: list[list[int]] = [[] for _ in range(bounds[-1])]
        ends: list[list[int]] = [[] for _ in range(bounds[-1])]
        for graph, ordinal, own_steps, own_starts, own_ends in tag["rollouts"]:
            row = bounds[graph] + ordinal
            # The caller finds out about an append that came meanwhile.
            if row < bounds[graph + 1]:
                steps[row] = sorted(own_steps)
                starts[row] = own_starts
                ends[row] = own_ends
        offsets = None
        if tag["on_response"][0]:
            offsets = Offsets(RaggedArray.of(starts), RaggedArray.of(ends))
        marks.append(Mark(tag["fields"], RaggedArray.of(steps), offsets))
    return marks


def as_fields(marks: Sequence[Mark]) -> dict[str, Any]:
    """The fields of `Traces` that hold tags."""
    return {
        "tags": {mark.fields["name"]: mark.steps for mark in marks if mark.offsets is None},
        "response_tags": {
            mark.fields["name"]: mark.offsets for mark in marks if mark.offsets is not None
        },
    }
