"""cotgraph list, cotgraph show, cotgraph study, cotgraph remove"""

from typing import Annotated

import typer

import cotgraph
from cotgraph.cli.output import AnyName, Format, Where, print_paragraphs, print_table
from cotgraph.progress import note

_PROBLEMS_SHOWN, _FINDINGS_SHOWN = 30, 5


def register(app: typer.Typer) -> None:
    app.command("list")(list_graphs)
    for command in (show, study, remove):
        app.command()(command)


def list_graphs(
    studies: Annotated[bool, typer.Option("--studies", help="List only the studies.")] = False,
    style: Format = "table",
) -> None:
    """List the graphs and the studies."""
    with cotgraph.connect() as workspace:
        if not studies:
            print_table(workspace.graphs(), style)
        found = workspace.studies()
    if studies or (style == "table" and len(found)):
        print_table(found, style, "Studies")


def show(name: AnyName, where: Where = None, style: Format = "table") -> None:
    """Show a graph's summary figures, or the problems of a study that are worth opening."""
    from cotgraph.findings.summary import SIZE_METHOD

    with cotgraph.connect() as workspace:
        opened = workspace.open(name)
        summary = opened.summary(where=where)
        if style != "table":
            print_table(summary, style)
        elif isinstance(opened, cotgraph.Study):
            first = summary.head(_PROBLEMS_SHOWN)
            print_table(
                first.drop(columns="finding"),
                style,
                f"{len(first)} of {len(summary)} problems, by interest",
            )
            found = summary.dropna(subset="finding").head(_FINDINGS_SHOWN)
            print_paragraphs(
                None, [f"{graph}: {text}" for graph, text in found[["graph", "finding"]].to_numpy()]
            )
        else:
            print_table(summary.melt(var_name="figure"), style)
            print_table(opened.query("answers", where=where).head(10), style, "Commonest answers")
    if isinstance(opened, cotgraph.Graph):
        note(SIZE_METHOD)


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


def remove(name: AnyName) -> None:
    """Delete a graph, or a study. The graphs that were ingested as a study go with it."""
    with cotgraph.connect() as workspace:
        workspace.remove(name)
