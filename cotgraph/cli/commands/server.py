"""`cotgraph server start | stop | status | recover`."""

from pathlib import Path
from typing import Annotated

import typer

from cotgraph.cli.output import Format, print_table
from cotgraph.progress import note
from cotgraph.text import printable


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Start, stop or look at the managed database.", no_args_is_help=True)
    for command in (start, stop, status, recover):
        group.command()(command)
    app.add_typer(group, name="server")


def start() -> None:
    """Start the database, and first download it if need be."""
    from cotgraph.server import control as server

    if not _own_server_selected():
        state = "is now" if server.start() else "was already"
        note(f"The database {state} running at {server.describe()['uri']}.")


def stop() -> None:
    """Stop the database. Its graphs are kept."""
    from cotgraph.server import control as server

    if not _own_server_selected():
        note("Stopped the database." if server.stop() else "The database was not running.")


def status(style: Format = "table") -> None:
    """Say whether the database runs, and how to connect another client."""
    from cotgraph.server import control as server

    facts = server.describe()
    if style == "table":
        # A line for each fact, because a path that is folded into a cell cannot be copied.
        for name, fact in facts.items():
            if fact is not None:
                print(printable(f"{name:<15}{fact}"))
    else:
        print_table(server.status(), style)
    if _own_server_selected():
        return
    if facts["state"] == "running":
        note(
            f"Connect any Bolt client to {facts['uri']} as {facts['username']}, "
            f"with the password in {facts['password_file']}"
        )
    else:
        note("Start it with: cotgraph server start")


def recover(
    folder: Annotated[Path, typer.Argument(help="A new home, for the recovered copy.")],
) -> None:
    """Recover a copy of a database that does not start. The database itself is not changed."""
    from cotgraph.server import control as server

    if _own_server_selected():
        return
    if server.recover(folder):
        loss = "Writes from the first damaged one on are not in it."
    else:
        loss = (
            "Neo4j could not read the transaction log, so the writes of about the last minute "
            "before the crash are missing or half done. Export the graphs, and ingest them anew."
        )
    note(f"The copy in {folder} starts; to use it, set COTGRAPH_HOME to that folder. {loss}")


def _own_server_selected() -> bool:
    """Whether NEO4J_URI is set, which the user is then told."""
    from cotgraph.server import control as server

    if uri := server.selected_uri():
        note(
            f"NEO4J_URI selects your own server at {uri}, which cotgraph does not start or stop. "
            "Unset it to use the managed database."
        )
    return uri is not None
