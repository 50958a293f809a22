"""`why`, `routes` and `passages` on a stored graph. What they first need is made and stored here."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from cotgraph import levels
from cotgraph.build.idea_set import IdeaSet
from cotgraph.data.arrays import Mark, RaggedArray
from cotgraph.data.filter import Filter, Where
from cotgraph.errors import ModelError
from cotgraph.findings import why as analysis
from cotgraph.findings.behaviours import shows_reasoning
from cotgraph.findings.causes import with_verdict
from cotgraph.findings.evidence import passages_at
from cotgraph.findings.finding import Feature, Finding, Places
from cotgraph.findings.idea_inputs import IdeaInputs
from cotgraph.findings.leanings import leaning_findings
from cotgraph.findings.prefixes import stored_prefixes
from cotgraph.findings.routes import find_routes, route_table
from cotgraph.findings.table import FindingTable
from cotgraph.findings.why import ANSWER_TARGETS, why_table
from cotgraph.findings.wording import ideas as wording
from cotgraph.findings.wording import words
from cotgraph.progress import collecting, note, quietly
from cotgraph.snapshot import Snapshot
from cotgraph.store import graphs
from cotgraph.store.ideas import write_reported

_VERSION = 5
_PASSAGE_COLUMNS = ["ordinal", "model", "answer", "correct", "index", "before", "text", "after"]


def idea_inputs(graph: Snapshot, where: Where = None) -> IdeaInputs:
    """The text and the ideas, for the rollouts that pass a filter. The first call stores the ideas."""
    traces = graph.traces.only(where)
    idea_set = graph.cached("ideas", lambda: IdeaSet(graph))
    quotation = partial(idea_set.quotation, graph)
    return IdeaInputs(graph.records, graph.steps, idea_set.ideas, traces, quotation)


def why(
    graph: Snapshot, target: str, where: Where, within: str | Sequence[str] | None
) -> FindingTable:
    findings = associations(graph, target, where, within)
    if target in ANSWER_TARGETS and findings:
        store_ideas(graph, anew=True)
    return why_table(_with_verdicts(graph, findings, where), graph.traces)


def on_outcomes(graph: Snapshot, where: Where) -> list[Finding]:
    """The significant findings on `correct`, and then those on `answer`."""
    findings = _significant(graph, where)
    if findings and not where:
        store_ideas(graph, anew=True)
    return _with_verdicts(graph, findings, where)


def associations(
    graph: Snapshot, target: str, where: Where = None, within: str | Sequence[str] | None = None
) -> list[Finding]:
    def explain() -> list[Finding]:
        if obstacle := analysis.obstacle(graph.traces.only(where), target):
            note(obstacle)
            return []
        return analysis.explain(idea_inputs(graph, where), target, within)

    return graph.saved("why", _VERSION, (target, Filter.of(where), repr(within or None)), explain)


def routes(graph: Snapshot, where: Where) -> FindingTable:
    found = graph.saved(
        "routes", _VERSION, Filter.of(where), lambda: find_routes(idea_inputs(graph, where))
    )
    return route_table(found, graph.traces)


def passages(
    graph: Snapshot, idea: int, where: Where, *, closing: bool, target: str | None = None
) -> pd.DataFrame:
    """With `closing`, the rollouts that `compare` counts; else those that `why` counts on `target`."""
    inputs = idea_inputs(graph, where)
    traces = inputs.traces
    row = inputs.ideas.row(idea)
    if target is None and not closing:
        target = next((name for name in ANSWER_TARGETS if name in traces.properties), None)
    closing = closing or target not in (None, *ANSWER_TARGETS)
    places = Places.first_of(traces.rows, inputs.ideas.steps(row, inputs.wordings, closing=closing))
    places = places.among(traces.rows[shows_reasoning(traces)])
    if target is not None:
        counted = places.among(traces.rows[analysis.taking_part(traces, target)])
        if left_out := len(places.rollouts) - len(counted.rollouts):
            note(wording.passages_left_out(left_out, target))
        places = counted
    return passages_at(graph, places)[_PASSAGE_COLUMNS].reset_index(drop=True)


def store_ideas(graph: Snapshot, *, anew: bool = False) -> None:
    """See that the ideas of the findings on `correct` and `answer` are `Idea` nodes.

    With `anew`, that holds too for a graph that has only those of store format 2. Those stay.
    """
    stored = graphs.get(graph.database, graph.stored.name)
    is_current = stored.fields.get("ideas_checked") or not anew
    if "ideas" in stored.filled and is_current:
        return
    with quietly():
        findings = _significant(graph, None)
    marks = [_mark(graph, each) for each in findings if each.feature.level is levels.IDEA]
    best = words(findings[0]).claim if findings else None
    write_reported(
        graph.database, graph.stored, graph.traces.paths, marks, finding=best, ideas_checked=True
    )


def headlines(graph: Snapshot, count: int) -> list[str]:
    """The best claims; with too few, also what the leanings show, and why there are no more."""
    with quietly():
        try:
            lines = [words(each).claim for each in on_outcomes(graph, None)]
        except ModelError as error:  # The graph is stored all the same.
            lines = [str(wording.no_findings_yet(str(error)))]
        if not lines:
            with collecting() as notes:
                associations(graph, "correct")
            lines = [str(each) for each in notes[-1:]]
        lines += [words(each).claim for each in reversed(leaning_findings(graph.traces, None))]
    return lines[:count]


def _significant(graph: Snapshot, where: Where) -> list[Finding]:
    """Each idea or tag once. The notes on `answer` are given only if it alone has findings."""
    on_correct = [each for each in associations(graph, "correct", where) if each.significant]
    with quietly(), collecting() as notes:
        on_answer = [each for each in associations(graph, "answer", where) if each.significant]
    if on_answer and not on_correct:
        for remark in notes:
            note(remark)
    first: dict[Feature, Finding] = {}
    for finding in [*on_correct, *on_answer]:
        first.setdefault(finding.feature, finding)
    return list(first.values())


def _with_verdicts(graph: Snapshot, findings: list[Finding], where: Where) -> list[Finding]:
    tested = [each for each in stored_prefixes(graph) if each.drawn == "confirm"]
    if not tested:
        return findings
    return [with_verdict(each, idea_inputs(graph, where), tested) for each in findings]


def _mark(graph: Snapshot, finding: Finding) -> Mark:
    """An `Idea` node, with the steps that say it in the rollouts that its finding counts."""
    ideas = idea_inputs(graph).ideas
    wordings = graph.steps.wordings
    feature = finding.feature
    steps = ideas.steps(ideas.row(int(feature.item)), wordings, closing=False)
    is_counted = np.isin(np.arange(len(wordings)), finding.side.rollouts)
    [row] = why_table([finding], graph.traces).to_dict("records")
    fields = {
        "id": int(feature.item),
        "kind": "expression" if feature.is_expression else "statement",
        "text": feature.text,
        "agreement": feature.agreement,
        "outcome": row["outcome"],
        "finding": row["finding"],
    }
    counted = (own if kept else own[:0] for own, kept in zip(steps, is_counted, strict=True))
    return Mark(fields, RaggedArray.of(counted))
