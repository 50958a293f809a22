"""The entry point: it registers the commands, and turns a user's mistake into exit status 2."""

import importlib
import io
import pkgutil
import sys

import typer

from cotgraph.cli import commands
from cotgraph.errors import CotgraphError
from cotgraph.interface import using
from cotgraph.llm.endpoint import PlannedStop
from cotgraph.text import printable

app = typer.Typer(
    help="Turn many rollouts of one prompt into a graph in Neo4j, and study it. "
    "Start with: cotgraph demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in pkgutil.iter_modules(commands.__path__):
    importlib.import_module(f"{commands.__name__}.{module.name}").register(app)


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    try:
        with using("terminal"):
            app(args=arguments, prog_name="cotgraph")
    except PlannedStop as stop:
        print(printable(str(stop)), file=sys.stderr)
        sys.exit(stop.status)
    except (CotgraphError, OSError) as error:
        print(printable(str(error)), file=sys.stderr)
        sys.exit(2)
