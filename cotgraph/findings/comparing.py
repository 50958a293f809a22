"""`compare` on a stored graph, whose ideas need its vectors."""

from collections.abc import Sequence

import pandas as pd

from cotgraph.data.filter import Filter, Where
from cotgraph.errors import ModelError
from cotgraph.findings import compare as analysis
from cotgraph.findings.idea_inputs import IdeaInputs, idea_inputs
from cotgraph.progress import note
from cotgraph.snapshot import Snapshot


def compare(
    graph: Snapshot,
    by: str,
    where: Where,
    within: str | Sequence[str] | None,
    pool: bool,
    min_rollouts: int,
) -> pd.DataFrame:
    if graph.traces.members(where).all():
        where = None  # It is then the whole graph's comparison, which may be saved already.
    traces = graph.traces.only(where)
    analysis.tested_groups(traces, by)  # A slip is named before any slow work.

    def test(material: IdeaInputs | None) -> pd.DataFrame:
        return analysis.compare(
            traces, by, pool=pool, min_rollouts=min_rollouts, within=within, material=material
        )

    key = by, Filter.of(where), repr(within or None), pool, min_rollouts
    try:
        return graph.saved("compare", 1, key, lambda: test(idea_inputs(graph, where))).copy()
    except ModelError as error:
        note(f"Ideas are left out, so other words for the same thing count as substance. {error}")
        return test(None)
