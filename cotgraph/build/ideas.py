"""`why` on a stored graph, and the storing of the ideas that it reports."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from cotgraph.build.idea_set import IdeaSet
from cotgraph.data.arrays import Mark
from cotgraph.data.filter import Filter, Where
from cotgraph.findings import why as analysis
from cotgraph.findings.causes import with_verdicts
from cotgraph.findings.idea_inputs import IdeaInputs
from cotgraph.findings.leanings import leaning_findings
from cotgraph.progress import collecting, note, quietly
from cotgraph.snapshot import Snapshot
from cotgraph.store import graphs, read
from cotgraph.store.ideas import write_reported

_OUTCOMES = ("correct", "answer")


def idea_inputs(graph: Snapshot, where: Where = None) -> IdeaInputs:
    """The text and the ideas, for the rollouts that pass a filter. The first call stores the ideas."""
    traces = graph.traces.only(where)
    idea_set = graph.cached("ideas", lambda: IdeaSet(graph))
    quotation = partial(idea_set.quotation, graph)
    return IdeaInputs(graph.records, graph.steps, idea_set.ideas, traces, quotation)


def why(
    graph: Snapshot, target: str, where: Where, within: str | Sequence[str] | None
) -> pd.DataFrame:
    table = _explained(graph, target, where, within)
    if target in _OUTCOMES and len(table):
        store_ideas(graph)
    prefixes = read.load_prefixes(graph.database, graph.stored)
    return with_verdicts(table.copy(), prefixes, lambda: idea_inputs(graph))


def on_outcomes(graph: Snapshot, where: Where) -> pd.DataFrame:
    """With findings on only one outcome, the notes on the other would just puzzle."""
    tables, notes = [], []
    for target in _OUTCOMES:
        with quietly(), collecting() as own:
            table = why(graph, target, where, None)
        tables.append(table[table["significant"]])
        notes += own if target == "correct" or (len(tables[-1]) and not len(tables[0])) else []
    found = pd.concat(tables, ignore_index=True).drop_duplicates(["idea", "tag"], ignore_index=True)
    if len(tables[1]) and not len(tables[0]):
        notes = [
            str(text).replace("Nothing is", "On right against wrong, nothing is") for text in notes
        ]
    found.attrs["notes"] = list(dict.fromkeys(notes))
    return found


def store_ideas(graph: Snapshot) -> None:
    """See that the ideas of the findings on `correct` and `answer` are in the store."""
    if "ideas" in graph.stored.filled:
        return
    with quietly():
        found = _significant(graph)
    marks = [
        Mark(
            {
                "id": row["idea"],
                "text": row["text"],
                "outcome": row["outcome"],
                "finding": row["finding"],
            },
            ideas.steps(ideas.row(row["idea"]), graph.steps.wordings, closing=False),
        )
        for row in found.dropna(subset="idea").to_dict("records")
        for ideas in [idea_inputs(graph).ideas]
    ]
    best = next(iter(found["finding"]), None)
    write_reported(graph.database, graph.stored, graph.traces.paths, marks, finding=best)


def best_finding(graph: Snapshot, where: Where) -> str | None:
    """The finding that was stored for all of a graph's rollouts, so none under a filter."""
    if where or graph.stored.fields["rollouts"] < analysis.FEWEST_ROLLOUTS:
        return None
    store_ideas(graph)
    return graphs.get(graph.database, graph.stored.name).fields.get("finding")


def headlines(graph: Snapshot, count: int) -> list[str]:
    """The best findings; with too few, also what the leanings show, and why there are no more."""
    with quietly():
        found = _significant(graph)["finding"].tolist()
        turns = leaning_findings(graph.traces, None)[::-1]
        with collecting() as notes:
            _explained(graph, "correct", None, None)
    return [*found, *map(str, notes[-1:] * (not found)), *turns][:count]


def _significant(graph: Snapshot) -> pd.DataFrame:
    tables = [_explained(graph, target, None, None) for target in _OUTCOMES]
    found = pd.concat([table[table["significant"]] for table in tables], ignore_index=True)
    return found.drop_duplicates(["idea", "tag"])


def _explained(
    graph: Snapshot, target: str, where: Where, within: str | Sequence[str] | None
) -> pd.DataFrame:
    def explain() -> pd.DataFrame:
        if obstacle := analysis.obstacle(graph.traces.only(where), target):
            note(obstacle)
            return analysis.no_findings()
        return analysis.explain(idea_inputs(graph, where), target, within)

    return graph.saved("why", 1, (target, Filter.of(where), repr(within or None)), explain)
