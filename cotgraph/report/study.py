"""The report of a study: its changes, its differences, and its problems with their questions."""

from typing import Any

from cotgraph.data.arrays import Traces
from cotgraph.data.filter import Filter, Where
from cotgraph.data.tables import to_rows
from cotgraph.findings.finding import Finding
from cotgraph.findings.groups import main_grouping
from cotgraph.findings.study import stored
from cotgraph.findings.study.problems import rank_problems
from cotgraph.findings.table import FindingTable
from cotgraph.findings.trend.runs import is_training_run
from cotgraph.findings.trend.search import trend
from cotgraph.findings.wording.notes import difference_counts
from cotgraph.notes import Note
from cotgraph.plotting import charts, figures
from cotgraph.plotting.trend import trend_scenes
from cotgraph.progress import collecting
from cotgraph.report import page
from cotgraph.report.page import Report, Section, ShownFinding
from cotgraph.snapshot import StudySnapshot
from cotgraph.text import counted, shorten

_MOST_PROBLEMS = 40
_MOST_TESTS = 200


def study_report(study: StudySnapshot, where: Where) -> Report:
    traces = study.traces.only(where)
    sections = []
    if is_training_run(traces):
        sections.append(_changes(study, where))
    tests: list[dict[str, Any]] = []
    properties = stored.varied_properties(traces)
    for by in properties:
        with collecting() as notes:
            table = stored.compare(study, by, where)
        notes.insert(0, difference_counts(table.records))
        sections.append(_section(study, f"Differences by {by}", table, notes))
        tests += _tests(table, by)
    if traces.rollouts["correct"].nunique() > 1:
        with collecting() as notes:
            table = stored.why(study, "correct", where)
        sections.append(_section(study, "What goes with a right answer", table, notes))
        tests += _tests(table, "correct")
    grouping = next(iter(properties), None) or main_grouping(traces)
    sections.append(Section("Groups", table=page.groups_table(traces, grouping)))
    sections.append(_problems(study, traces, where))
    if tests:
        sections.append(Section("Every test", table=tests, is_folded=True))
    problems = counted(traces.rollouts["graph"].nunique(), "problem")
    return Report(
        name=study.stored.name,
        lead=f"{problems}, with {page.counts_sentence(traces, where)}",
        sections=sections,
        method="study",
    )


def _changes(study: StudySnapshot, where: Where) -> Section:
    with collecting() as notes:
        found = trend(study, where=where)
    figure = figures.draw_panels(trend_scenes(found.series, found.changes, found.over))
    return Section(
        "What changed in training",
        [page.shown(study, change) for change in found.changes[: page.MOST_FINDINGS]],
        figures=[figures.render(figure, "svg")],
        notes=page.notes_for_a_reader(notes),
    )


def _section(
    study: StudySnapshot, title: str, table: FindingTable, notes: list[Note | str]
) -> Section:
    leads = [each for each in table.records if each.columns.get("lead")]
    chosen = [*table.leading[: page.MOST_FINDINGS], *leads]
    return Section(
        title, [_shown(study, each) for each in chosen], notes=page.notes_for_a_reader(notes)
    )


def _shown(study: StudySnapshot, finding: Finding) -> ShownFinding:
    if not finding.by_problem:
        return page.shown(study, finding)
    return page.shown(study, finding, charts.effects_scene(finding), "Each problem's own effect")


def _tests(table: FindingTable, by: str) -> list[dict[str, Any]]:
    return [
        {
            "by": by,
            "level": finding.feature.level_name,
            "what": shorten(finding.feature.title, 80),
            "measure": finding.feature.measure.value,
            "group": (finding.side.group and finding.side.group.value) or "",
            "effect (95% interval)": "{:+.3g} ({:+.3g} to {:+.3g})".format(*finding.effect),
            "q": f"{finding.q:.2g}" if finding.q >= 0 else "",
            "significant": "yes" if finding.significant else "no",
        }
        for finding in table.records[:_MOST_TESTS]
        if finding.effect
    ]


def _problems(study: StudySnapshot, traces: Traces, where: Where) -> Section:
    graphs = [] if Filter.of(where) else study.stored.graphs
    ranked = rank_problems(traces, {graph.name: graph.fields.get("finding") for graph in graphs})
    rows = [
        {
            "problem": row["graph"],
            "question": row["question"],
            "rollouts": row["rollouts"],
            "right": page.share(row["accuracy"]),
            "change their mind": page.share(row["changed"]),
        }
        for row in to_rows(ranked.head(_MOST_PROBLEMS))
    ]
    notes = []
    if len(ranked) > _MOST_PROBLEMS:
        notes.append(f"These are the first {_MOST_PROBLEMS} of {len(ranked):,}.")
    return Section("The problems most worth opening", table=rows, notes=notes)
