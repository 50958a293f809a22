"""cotgraph list, cotgraph show, cotgraph remove"""

import typer

import cotgraph
from cotgraph.cli.output import Format, GraphName, print_table
from cotgraph.progress import note


def register(app: typer.Typer) -> None:
    app.command("list")(list_graphs)
    app.command()(show)
    app.command()(remove)


def list_graphs(style: Format = "table") -> None:
    """List the graphs."""
    with cotgraph.connect() as workspace:
        print_table(workspace.graphs(), style)


def show(name: GraphName, style: Format = "table") -> None:
    """Show a graph's summary figures."""
    from cotgraph.analysis.summary import SIZE_METHOD

    with cotgraph.connect() as workspace:
        graph = workspace.graph(name)
        summary = graph.summary()
        if style == "table":
            print_table(summary.melt(var_name="figure"), style)
            print_table(graph.query("answers").head(10), style, "Commonest answers")
        else:
            print_table(summary, style)
    note(SIZE_METHOD)


def remove(name: GraphName) -> None:
    """Delete a graph."""
    with cotgraph.connect() as workspace:
        workspace.remove(name)
    note(f"Removed {name}.")
