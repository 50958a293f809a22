"""cotgraph query"""

import json
from typing import Annotated

import typer

import cotgraph
from cotgraph.cli.output import Format, Where, assignments, print_table
from cotgraph.data.settings import QUERY_ROWS, QUERY_SECONDS
from cotgraph.errors import InputError


def register(app: typer.Typer) -> None:
    app.command()(query)


def query(
    query: Annotated[
        str | None,
        typer.Argument(metavar="[NAME|CYPHER]", help="With none, list the named queries."),
    ] = None,
    graph: Annotated[
        str | None,
        typer.Option(
            metavar="GRAPH|STUDY",
            help="The graph that $graph names, or the study that $study does. [default: the only one]",
        ),
    ] = None,
    param: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A parameter.")
    ] = None,
    where: Where = None,
    timeout: Annotated[float, typer.Option(help="Stop after this many seconds.")] = QUERY_SECONDS,
    max_rows: Annotated[
        int, typer.Option(help="Cut the result after this many rows.")
    ] = QUERY_ROWS,
    cypher: Annotated[
        bool, typer.Option("--cypher", help="Print a named query's Cypher in place of running it.")
    ] = False,
    style: Format = "table",
) -> None:
    """Run a named query, or your own read-only Cypher."""
    from cotgraph.store import querying

    if query is None:
        print_table(querying.named_queries().drop(columns="cypher"), style)
        return
    if cypher:
        if not querying.is_name(query):
            raise InputError("--cypher takes the name of a query. List them with: cotgraph query")
        print(querying.read_query(query).cypher, end="")
        return
    declared = [each.name for each in querying.read_query(query).parameters]
    parameters: dict[str, object] = {
        name: text if querying.is_name(query) or name in declared else _typed(text)
        for name, text in assignments(param, "--param").items()
    }
    with cotgraph.connect() as workspace:
        runner = workspace if graph is None else workspace.open(graph)
        print_table(
            runner.query(query, parameters, where=where, timeout=timeout, max_rows=max_rows), style
        )


def _typed(text: str) -> object:
    """In a user's own Cypher a parameter that is not declared is JSON where it reads as JSON, else text."""
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
