"""A graph or a study as one HTML file, which needs no database and no network."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cotgraph.build import ideas as findings
from cotgraph.build.ideas import idea_inputs
from cotgraph.data.arrays import GraphTraces, RaggedArray
from cotgraph.data.files import check_writable
from cotgraph.data.filter import Filter, Where
from cotgraph.data.tables import to_rows
from cotgraph.errors import InputError
from cotgraph.export import files as export
from cotgraph.findings import sentences
from cotgraph.findings.compare import compare_graph
from cotgraph.findings.groups import group_figures, main_grouping
from cotgraph.findings.leanings import leaning_findings
from cotgraph.findings.passages import passages
from cotgraph.findings.places import first_steps
from cotgraph.findings.routes import find_routes
from cotgraph.findings.study.compare import compare_study, comparison_table
from cotgraph.findings.study.problems import rank_problems
from cotgraph.findings.wording import words
from cotgraph.interface import using
from cotgraph.notes import worded
from cotgraph.plotting import charts, figures
from cotgraph.plotting.flow_tables import FlowFilter
from cotgraph.plotting.mosaic import Mosaic, colourings, make_mosaic
from cotgraph.plotting.scene import Scene
from cotgraph.progress import collecting, quietly
from cotgraph.report.parts import templates
from cotgraph.snapshot import Snapshot
from cotgraph.text import percent, shorten

_FINDINGS, _PASSAGES, _PROBLEMS = 6, 12, 40


class Finding(NamedTuple):
    text: str
    passages: Sequence[Mapping[str, Any]] = ()
    count: int = 0  # type: ignore[assignment]
    figure: bytes = b""


@dataclass(frozen=True)
class Section:
    title: str
    findings: Sequence[Finding] = ()
    mosaics: Sequence[Mosaic] = ()
    routes: Sequence[Mapping[str, Any]] = ()
    figures: Sequence[bytes] = ()
    table: Sequence[Mapping[str, Any]] = ()
    notes: Sequence[str] = ()


def check_path(path: Path, replace: bool) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is an HTML file, so {path} must end in .html.")
    check_writable(path, replace=replace)


def in_frame(page: str) -> str:
    """A page for a notebook, whose own styles it must not touch."""
    return f'<iframe sandbox srcdoc="{html.escape(page)}" style="width:100%;height:720px;border:0"></iframe>'


def graph_report(graph: Snapshot, where: Where) -> str:
    traces = graph.traces.only(where)
    by = main_grouping(traces)
    with quietly(), using("terminal"):
        sections = [
            _why(graph, where),
            *([_differences(graph, by, where)] if by else []),
            _every_rollout(traces, by, [str(words(each)) for each in leaning_findings(traces, by)]),
            Section(
                "Routes to each answer",
                routes=to_rows(find_routes(idea_inputs(graph, where))),
                notes=[sentences.ROUTES],
            ),
            Section(
                "Answers",
                figures=[_svg(charts.answers_scene(traces, by))],
                table=_groups(traces, by),
            ),
            Section(
                "How the reasoning flows",
                figures=[_svg(export.scene(graph, "theme", where, FlowFilter(max_answers=3)))],
            ),
        ]
    prompts = traces.rollouts["prompt"].dropna().value_counts()
    expected = f" The right answer is {graph.stored.expected}." * bool(graph.stored.expected)
    several = f" They have {len(prompts)} prompts, of which this is the commonest." * (
        len(prompts) > 1
    )
    return _page(
        [graph],
        name=graph.stored.name,
        lead=f"{_lead(traces, where)}.{expected}{several}",
        holds="the prompt, the answers, the names of groups, and passages quoted from the rollouts",
        prompt=next(iter(prompts.index), None),
        sections=sections,
        study=False,
    )


def study_report(name: str, graphs: Sequence[Snapshot], whole: GraphTraces, where: Where) -> str:
    traces = whole.only(where)
    by = main_grouping(traces)
    with quietly(), using("terminal"):
        best = {each.stored.name: findings.best_finding(each, where) for each in graphs}
        graded = traces.rollouts["correct"].nunique() > 1
        sections = [_across(traces, each) for each in [by, "correct" if graded else None] if each]
    problems = [
        {
            "problem": row["graph"],
            "rollouts": row["rollouts"],
            "right": _share(row["accuracy"]),
            "change their mind": _share(row["changed"]),
            "best finding": row["finding"] or "",
        }
        for row in to_rows(rank_problems(traces, best).head(_PROBLEMS))
    ]
    more = [f"These are the first {_PROBLEMS} of {len(graphs):,}."] * (len(graphs) > _PROBLEMS)
    sections += [
        Section("Groups", table=_groups(traces, by)),
        _every_rollout(traces, by, []),
        Section("The problems most worth opening", table=problems, notes=more),
    ]
    return _page(
        graphs,
        name=name,
        lead=f"{len(graphs):,} problems, {_lead(traces, where)}.",
        holds="the names of problems and groups, and single steps quoted from the rollouts",
        prompt=None,
        sections=sections,
        study=True,
    )


def _page(graphs: Sequence[Snapshot], **content: object) -> str:
    settings = pd.DataFrame([asdict(each.stored.settings) for each in graphs], dtype=object)
    rows = [
        # A remote model's address is nobody else's business.
        {
            "setting": name,
            "value": ", ".join(sorted({str(each).rpartition("#")[2] for each in values})),
        }
        for name, column in settings.items()
        if (values := column.dropna().tolist()) and name != "embedder_key_env"
    ]
    return (
        templates()
        .get_template("report.html")
        .render(content, settings=rows, version=version("cotgraph"))
    )


def _lead(traces: GraphTraces, where: Where) -> str:
    whole = group_figures(traces, None).iloc[0]
    chosen = f" with {Filter.of(where)}" * bool(Filter.of(where))
    right = (
        f"{_share(whole['accuracy'])} of the {whole['graded']:,} graded are right"
        if whole["graded"]
        else "none is graded"
    )
    return f"{whole['rollouts']:,} rollouts{chosen}; {right}, and {whole['unanswered']:,} give no answer"


def _why(graph: Snapshot, where: Where) -> Section:
    table = findings.on_outcomes(graph, where)
    found = [
        _with_passages(
            graph, where, row, "tag" if row["tag"] else "idea", str(row["tag"] or row["idea"])
        )
        for row in to_rows(table.head(_FINDINGS))
    ]
    return Section("What goes with the outcome", found, notes=table.attrs["notes"])


def _differences(graph: Snapshot, by: str, where: Where) -> Section:
    with collecting() as notes:
        table = compare_graph(graph, lambda chosen: idea_inputs(graph, chosen), by, where=where)
    rows = to_rows(sentences.leading(table).head(_FINDINGS))
    found = [_with_passages(graph, where, row, row["level"], row["item"]) for row in rows]
    return Section(
        f"Differences by {by}", found, notes=[sentences.difference_counts(table), *worded(notes)]
    )


def _with_passages(
    graph: Snapshot, where: Where, row: Mapping[str, Any], level: str, item: str
) -> Finding:
    """Passages spread evenly over the rollouts, so that none is picked for how it ends."""
    own = idea_inputs(graph, where)
    if level == "idea":
        steps = own.ideas.steps(own.ideas.row(int(item)), own.wordings, closing="level" in row)
    elif (first := first_steps(own.traces, level, item)) is None:
        return Finding(row["finding"])
    else:
        steps = RaggedArray.of([at] * (at >= 0) for at in first.tolist())
    every = passages(own.rollouts, own.steps, own.traces, steps)
    shown = np.linspace(0, len(every) - 1, min(len(every), _PASSAGES)).astype(int)
    return Finding(row["finding"], to_rows(every.iloc[shown]), len(every))


def _across(traces: GraphTraces, by: str) -> Section:
    with collecting() as notes:
        table = comparison_table(
            compare_study(traces, by, pool=False, within=None), by, traces, traces
        )
    found = [
        Finding(row["finding"], figure=_svg(charts.effects_scene(row, by)))
        for row in to_rows(sentences.leading(table).head(_FINDINGS))
    ]
    title = "Right rollouts against wrong ones" if by == "correct" else f"Differences by {by}"
    return Section(title, found, notes=[sentences.difference_counts(table), *worded(notes)])


def _every_rollout(traces: GraphTraces, by: str | None, said: Sequence[str]) -> Section:
    mosaics = [make_mosaic(traces, each, by) for each in colourings(traces)[:2]]
    return Section("Every rollout", [Finding(each) for each in said], mosaics)


def _groups(traces: GraphTraces, by: str | None) -> list[dict[str, Any]]:
    return [
        {
            by or "group": shorten(row["group"], 80),
            **{name: f"{row[name]:,}" for name in ("rollouts", "graded", "unanswered")},
            "right, of the graded": _share(row["accuracy"]),
            "steps on average": f"{row['steps']:.1f}",
        }
        for row in to_rows(group_figures(traces, by))
    ]


def _share(value: float | None) -> str:
    return "" if value is None else percent(value)


def _svg(scene: Scene) -> bytes:
    return figures.render(figures.draw(scene), "svg")
