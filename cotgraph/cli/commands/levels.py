"""cotgraph themes, cotgraph strategies"""

import re
from pathlib import Path
from typing import Annotated

import typer

import cotgraph
from cotgraph.cli import build_options as build
from cotgraph.cli import llm_options as llm
from cotgraph.cli.output import Format, GraphName, ReplaceFile, Where, assignments, print_table
from cotgraph.errors import InputError
from cotgraph.progress import note


def register(app: typer.Typer) -> None:
    app.command()(themes)
    app.command()(strategies)


@llm.with_endpoint
def themes(
    name: GraphName,
    count: Annotated[int | None, typer.Option(min=1, help="Find this many themes anew.")] = None,
    model: Annotated[str | None, typer.Option(help="Have this language model name them.")] = None,
    rename: Annotated[
        list[str] | None, typer.Option(metavar="ID=TEXT", help="Name a theme; repeat it.")
    ] = None,
    join: Annotated[
        list[str] | None, typer.Option(metavar="ID,ID", help="Make themes one; repeat it.")
    ] = None,
    where: Where = None,
    style: Format = "table",
    *,
    endpoint: cotgraph.Endpoint,
) -> None:
    """List a graph's themes, change their number, or rename and join them."""
    if (count is not None or rename or join) and endpoint.dry_run:
        raise InputError(
            "--count, --rename and --join change the graph, so they cannot go with --dry-run."
        )
    try:
        names = {int(theme): text for theme, text in assignments(rename, "--rename").items()}
        joins = [[int(theme) for theme in group.split(",")] for group in join or ()]
    except ValueError:
        raise InputError(
            "--rename and --join take the themes' ids, as in --rename 3=Checks --join 4,5."
        ) from None
    with cotgraph.connect() as workspace:
        graph = workspace.graph(name)
        table = graph.themes(count, rename=names, join=joins, where=where)
        print_table(graph.name_themes(model, endpoint=endpoint) if model else table, style)


@llm.with_endpoint
def strategies(
    name: GraphName,
    cues: build.Cues = None,
    min_span: build.MinSpan = None,
    discover: Annotated[
        bool, typer.Option("--discover", help="Have --model propose the cues.")
    ] = False,
    model: Annotated[str | None, typer.Option(help="The language model for --discover.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="Where --discover writes the cues. [default: GRAPH.cues.json]"),
    ] = None,
    sample: Annotated[
        int, typer.Option(help="The rollouts that --discover shows the model.")
    ] = 100,
    replace: ReplaceFile = False,
    where: Where = None,
    style: Format = "table",
    *,
    endpoint: cotgraph.Endpoint,
) -> None:
    """Label or relabel a graph with strategies, then report on them and on the cues."""
    if discover != bool(model) or (discover and cues):
        raise InputError("Give --cues FILE, or --discover with --model, or neither.")
    with cotgraph.connect() as workspace:
        graph = workspace.graph(name)
        if model:
            cues = out or Path(re.sub(r"[^\w-]+", "-", name) + ".cues.json")
            graph.discover(model, cues, sample=sample, replace=replace, endpoint=endpoint)
            note(f"The cues are in {cues}. Edit them, and label again with --cues.")
        print_table(graph.strategies(cues, min_span=min_span, where=where), style, "Strategies")
        if style == "table":
            print_table(graph.query("strategy_switches", where=where), style, "Switches")
            print_table(
                graph.query("algorithms", limit=10, where=where), style, "Commonest algorithms"
            )
        for finding in graph.check_cues().findings():
            note(finding)
