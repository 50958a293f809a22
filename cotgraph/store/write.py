"""Writing a built graph. Only a small one is written in one transaction."""

from collections.abc import Mapping
from dataclasses import replace as changed

from cotgraph.data.arrays import BuiltGraph
from cotgraph.data.settings import BuildSettings
from cotgraph.progress import stage
from cotgraph.store import graphs, rows, tags
from cotgraph.store.database import Database, Rows
from cotgraph.store.graphs import Draft, StoredGraph
from cotgraph.store.hidden import Hidden, create

SMALL_GRAPH_STEPS = 5000


def write_graph(
    database: Database,
    built: BuiltGraph,
    header: Mapping[str, object],
    settings: BuildSettings,
    replace: bool | StoredGraph,
    prefixes: Rows,
    quotations: Rows,
) -> None:
    """Store a graph whole or not at all. `header` has its name, expected answer, grader and edits."""
    counts = rows.graph_counts(built, changed(settings, exact=built.basis is None))
    fields = {
        **rows.new_graph_fields(),
        **header,
        **counts,
        "basis": built.basis,
        "built_bytes": counts["text_bytes"],
    }
    database.require_space(len(built.paths.items), counts["text_bytes"])

    def write(draft: Draft) -> None:
        _write_contents(draft, built)
        if prefixes:
            draft.run("create_prefixes", rows=prefixes)
        if quotations:
            draft.run("create_quotations", rows=quotations)
        draft.publish(fields, replace)

    if len(built.paths.items) <= SMALL_GRAPH_STEPS:
        graphs.draft_at_once(database, write)
    else:
        with graphs.drafting(database) as draft:
            write(draft)


def _write_contents(draft: Draft, built: BuiltGraph) -> None:
    with stage("Writing to Neo4j", len(built.paths.items) + len(built.transitions)) as advance:
        clusters = create(draft, "create_cluster", built.clusters)
        answers = create(draft, "create_answer", built.answers)
        nodes = [*clusters, *answers, draft.run("create_start")[0]["node"]]
        by_value = dict(zip(built.answers["value"], answers, strict=True))
        for batch in rows.clustered_rollout_rows(
            built, 0, clusters, by_value, cotgraph_build=draft.build
        ):
            draft.run("create_rollouts", rows=batch)
            advance(sum(len(row["texts"]) for row in batch))
        for edges in rows.batches(built.transitions):
            draft.run("create_next", rows=rows.edge_rows(edges, nodes))
            advance(len(edges))
        for edges in rows.batches(built.verdicts):
            draft.run("create_judged", rows=rows.edge_rows(edges, nodes))
        hidden = Hidden(draft, draft.build, None, built.paths)
        for level in built.levels:
            draft.write(hidden.level(level))
        tags.add_marks(draft.run, [tags.Marked(draft.build, None, 0, built.tags)])
