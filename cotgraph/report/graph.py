"""The report of one graph: its findings, every rollout, the routes, and the flow of its themes."""

from functools import partial

from cotgraph import levels
from cotgraph.build.ideas import idea_inputs, on_outcomes, routes
from cotgraph.data.filter import Where
from cotgraph.data.tables import to_rows
from cotgraph.export.files import scene
from cotgraph.findings.compare import compare_graph
from cotgraph.findings.groups import main_grouping
from cotgraph.findings.leanings import leaning_findings
from cotgraph.findings.wording.ideas import ROUTES
from cotgraph.findings.wording.notes import difference_counts
from cotgraph.plotting import charts
from cotgraph.plotting.flow_tables import FlowFilter
from cotgraph.plotting.mosaic import colourings, make_mosaic
from cotgraph.progress import collecting
from cotgraph.report import page
from cotgraph.report.page import Report, Section
from cotgraph.snapshot import Snapshot


def graph_report(graph: Snapshot, where: Where) -> Report:
    traces = graph.traces.only(where)
    by = main_grouping(traces)
    sections = [_why(graph, where)]
    if by:
        sections.append(_differences(graph, by, where))
    flow = scene(graph, levels.THEME.name, where, FlowFilter(max_answers=3))
    sections += [
        Section(
            "Every rollout",
            [page.shown(graph, finding) for finding in leaning_findings(traces, by)],
            [make_mosaic(traces, colour, by) for colour in colourings(traces)[:2]],
        ),
        Section(
            "Routes to each answer",
            routes=to_rows(routes(graph, where)),
            notes=[ROUTES],
        ),
        Section(
            "Answers",
            figures=[page.svg(charts.answers_scene(traces, by))],
            table=page.groups_table(traces, by),
        ),
        Section("How the reasoning flows", figures=[page.svg(flow)]),
    ]
    prompts = traces.rollouts["prompt"].dropna().value_counts()
    lead = page.counts_sentence(traces, where)
    if graph.stored.expected:
        lead += f" The right answer is {graph.stored.expected}."
    if len(prompts) > 1:
        lead += f" They have {len(prompts):,} prompts, of which this is the commonest."
    return Report(
        name=graph.stored.name,
        lead=lead,
        prompt=next(iter(prompts.index), None),
        sections=sections,
        method="graph",
        settings=graph.stored.settings,
    )


def _why(graph: Snapshot, where: Where) -> Section:
    with collecting() as notes:
        findings = on_outcomes(graph, where)
    shown = [page.shown(graph, finding) for finding in findings[: page.MOST_FINDINGS]]
    return Section("What goes with the outcome", shown, notes=page.notes_for_a_reader(notes))


def _differences(graph: Snapshot, by: str, where: Where) -> Section:
    with collecting() as notes:
        table = compare_graph(graph, partial(idea_inputs, graph), by, where=where)
    return Section(
        f"Differences by {by}",
        [page.shown(graph, finding) for finding in table.leading[: page.MOST_FINDINGS]],
        notes=[difference_counts(table.records), *page.notes_for_a_reader(notes)],
    )
