"""cotgraph label, cotgraph roles"""

from typing import Annotated

import typer

import cotgraph
from cotgraph.cli import llm_options as llm
from cotgraph.cli.output import AnyName, Format, GraphName, Where, print_table


def register(app: typer.Typer) -> None:
    app.command()(label)
    app.command()(roles)


@llm.with_endpoint
def label(
    name: AnyName,
    property: Annotated[str, typer.Argument(metavar="PROPERTY", help="The new property's name.")],
    question: Annotated[str, typer.Option(help="What to ask about each rollout.")],
    model: llm.Model,
    value: Annotated[
        list[str] | None, typer.Option(help="A possible answer; repeat it. [default: yes or no]")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite that property.")] = False,
    style: Format = "table",
    *,
    endpoint: cotgraph.Endpoint,
) -> None:
    """Have a language model answer a question about each rollout, and store it as a property."""
    with cotgraph.connect() as workspace:
        opened = workspace.open(name)
        labels = opened.label(
            property, question, model, values=value, replace=replace, endpoint=endpoint
        )
        print_table(opened.groups(property) if style == "table" else labels, style)


@llm.with_endpoint
def roles(
    name: GraphName,
    model: Annotated[
        str | None, typer.Option(help="Have this language model give the roles.")
    ] = None,
    min_rollouts: Annotated[
        int, typer.Option(help="With --model, smaller clusters keep their roles.")
    ] = 2,
    where: Where = None,
    style: Format = "table",
    *,
    endpoint: cotgraph.Endpoint,
) -> None:
    """Show how much each role is used, or have a language model give the roles."""
    with cotgraph.connect() as workspace:
        graph = workspace.graph(name)
        if model:
            print_table(
                graph.judge_roles(model, min_rollouts=min_rollouts, endpoint=endpoint), style
            )
        else:
            print_table(graph.roles(where=where), style)
