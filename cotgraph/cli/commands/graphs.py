"""cotgraph list, cotgraph show, cotgraph study, cotgraph remove"""

from typing import Annotated

import typer

import cotgraph
from cotgraph.cli.output import AnyName, Format, Where, print_paragraphs, print_table
from cotgraph.progress import note

_PROBLEMS_SHOWN = 15
_FINDINGS_SHOWN = 5
_MOST_ROLLOUTS_SEARCHED = 20_000


def register(app: typer.Typer) -> None:
    app.command("list")(list_graphs)
    for command in (show, study, remove):
        app.command()(command)


def list_graphs(
    studies: Annotated[bool, typer.Option("--studies", help="List only the studies.")] = False,
    problems: Annotated[
        bool, typer.Option("--problems", help="Also list each problem of each study.")
    ] = False,
    style: Format = "table",
) -> None:
    """List the graphs and the studies. A study is one line."""
    with cotgraph.connect() as workspace:
        found = workspace.studies()
        if not studies:
            # JSON and CSV hold one table, so there a study shows through its problems.
            listed = workspace.graphs(problems=problems or style != "table")
            if len(listed) or found.empty or style != "table":
                print_table(listed, style)
    if studies or (style == "table" and len(found)):
        print_table(found, style, "Studies")


def show(name: AnyName, where: Where = None, style: Format = "table") -> None:
    """Show a graph's summary figures, or a study's findings and the problems worth opening."""
    with cotgraph.connect() as workspace:
        opened = workspace.open(name)
        if isinstance(opened, cotgraph.Study):
            _show_study(opened, where, style)
        else:
            _show_graph(opened, where, style)


def _show_graph(graph: "cotgraph.Graph", where: list[str] | None, style: str) -> None:
    from cotgraph.findings.summary import SIZE_METHOD

    summary = graph.summary(where=where)
    if style == "table":
        print_table(summary.melt(var_name="figure"), style)
        print_table(graph.query("answers", where=where).head(10), style, "Commonest answers")
    else:
        print_table(summary, style)
    note(SIZE_METHOD)


def _show_study(study: "cotgraph.Study", where: list[str] | None, style: str) -> None:
    summary = study.summary(where=where)
    if style != "table":
        print_table(summary, style)
        return
    if summary["rollouts"].sum() <= _MOST_ROLLOUTS_SEARCHED:
        print_paragraphs(None, _headlines(study, where))
    first = summary.head(_PROBLEMS_SHOWN)
    # A problem is opened by its graph's name, which holds its own.
    shown = first.drop(columns=["finding", "problem"], errors="ignore").dropna(axis=1, how="all")
    print_table(shown, style, f"{len(first)} of {len(summary):,} problems, by interest")
    found = summary.dropna(subset="finding").head(_FINDINGS_SHOWN)
    print_paragraphs(
        None, [f"{graph}: {text}" for graph, text in found[["graph", "finding"]].to_numpy()]
    )


def _headlines(study: "cotgraph.Study", where: list[str] | None) -> list[str]:
    from cotgraph.build.headlines import study_headlines

    return study_headlines(study._snapshot, _FINDINGS_SHOWN, where)


def study(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The study's name.")],
    graphs: Annotated[
        list[str], typer.Argument(metavar="GRAPH...", help="Graphs, or studies of graphs.")
    ],
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace a study of that name.")
    ] = False,
    style: Format = "table",
) -> None:
    """Gather graphs in a study. An ingest of several problems makes one by itself."""
    with cotgraph.connect() as workspace:
        workspace.study(name, graphs, replace=replace)
        listed = workspace.studies()
    print_table(listed[listed["name"] == name], style)


def remove(
    name: AnyName,
    all_graphs: Annotated[
        bool,
        typer.Option(
            "--all-graphs",
            help="Also delete the graphs that the study did not make, unless another study has them.",
        ),
    ] = False,
) -> None:
    """Delete a graph, or a study with the graphs that it made."""
    with cotgraph.connect() as workspace:
        workspace.remove(name, all_graphs=all_graphs)
