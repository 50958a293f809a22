"""cotgraph dashboard, cotgraph demo"""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from typing import Annotated, TypeAlias

import typer

import cotgraph
from cotgraph.errors import InputError
from cotgraph.progress import note, quietly

Port: TypeAlias = Annotated[
    int | None, typer.Option(min=1, max=65535, help="[default: 8501, or the next that is free]")
]
Browser: TypeAlias = Annotated[bool, typer.Option("--browser/--no-browser", help="Open a browser.")]

_LOOPBACK = "127.0.0.1"
_SETTINGS = {
    "browser.gatherUsageStats": "false",
    "client.disableDataExport": "true",  # Its CSV would let a spreadsheet run a rollout's text.
    "client.showErrorLinks": "false",
    "client.toolbarMode": "viewer",
    "logger.hideWelcomeMessage": "true",  # It can ask an outside server for this machine's address.
    "runner.magicEnabled": "false",
    "runner.postScriptGC": "false",  # A full collection after each run would hold up the page.
    "server.enableCORS": "true",
    "server.enableXsrfProtection": "true",
    "server.fileWatcherType": "none",
    "server.maxUploadSize": "4000",
    "server.showEmailPrompt": "false",
    "theme.dark.primaryColor": "#4a97d6",
    "theme.light.primaryColor": "#2f7fc1",
}


def register(app: typer.Typer) -> None:
    app.command()(dashboard)
    app.command()(demo)


def dashboard(
    port: Port = None,
    browser: Browser = True,
    address: Annotated[
        str,
        typer.Option(
            help="Listen here. The dashboard has no login: change it only in a container."
        ),
    ] = _LOOPBACK,
) -> None:
    """Open the dashboard."""
    _serve(address, _free_port(address, port), browser, None)


def demo(port: Port = None, browser: Browser = True) -> None:
    """Start the database, load the bundled examples, and open the dashboard."""
    _free_port(_LOOPBACK, port)
    with cotgraph.connect() as workspace:
        study = workspace.example_study()
        graph = workspace.example()
        with quietly():  # These store their quotations, for which its Overview would wait.
            graph.routes()
            graph.compare("model")
    _serve(_LOOPBACK, _free_port(_LOOPBACK, port), browser, study.name)


def _free_port(address: str, wanted: int | None) -> int:
    for port in [wanted] if wanted else range(8501, 8601):
        with suppress(OSError), socket.create_server((address, port)):
            return port
    raise InputError(f"Port {wanted or 8501} of {address} is taken. Choose another with --port.")


def _serve(address: str, port: int, browser: bool, graph: str | None) -> None:
    settings = _SETTINGS | {
        "server.address": address,
        "server.port": port,
        "server.headless": not browser,
    }
    command = [
        *(sys.executable, "-P", "-m", "cotgraph.dashboard"),
        *(f"--{name}={value}" for name, value in settings.items()),
        *(f"--server.allowedHosts={host}" for host in (_LOOPBACK, "localhost")),
        *(["--", graph] if graph else []),
    ]
    note(f"The dashboard is at http://{_LOOPBACK}:{port} (Ctrl-C stops it).")
    if os.name == "posix":
        os.execv(sys.executable, command)  # Whatever ends this command ends the dashboard too.
    with suppress(KeyboardInterrupt):
        raise typer.Exit(subprocess.call(command))
