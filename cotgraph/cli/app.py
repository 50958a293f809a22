"""The entry point: it registers the commands, and turns a user's mistake into exit status 2."""

import importlib
import io
import pkgutil
import sys
from typing import Any

import typer
from typer.core import TyperGroup

from cotgraph.cli import commands
from cotgraph.errors import CotgraphError
from cotgraph.interface import using
from cotgraph.llm.endpoint import PlannedStop
from cotgraph.text import printable

SECTIONS = {
    "Start here": ["demo", "ingest", "show", "dashboard"],
    "Find what differs, and what changed": ["compare", "trend", "why", "passages", "report"],
    "Look into one problem": ["routes", "leanings", "forks", "predict", "evaluate", "query"],
    "Test a cause (calls a model)": ["confirm", "pivot", "resample"],
    "Add your own labels": ["tag", "add-properties", "label", "themes", "strategies", "roles"],
    "Get rollouts, and keep them": [
        "sample",
        "preview",
        "list",
        "study",
        "merge",
        "export",
        "remove",
        "server",
    ],
}
"""The commands by what a user wants to do."""
_STUDY_MARK = "*"


class Sections(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands)) + 2
        for title, names in SECTIONS.items():
            rows = []
            for name in names:
                command = self.commands[name]
                mark = _STUDY_MARK if takes_a_study(command) else ""
                rows.append((f"{name} {mark}".ljust(width), command.get_short_help_str(200)))
            with formatter.section(title):
                formatter.write_dl(rows)
        formatter.write_paragraph()
        formatter.write_text(f"{_STUDY_MARK} takes a study, of many problems, as well as a graph.")


def takes_a_study(command: Any) -> bool:
    return any("STUDY" in (parameter.metavar or "") for parameter in command.params)


app = typer.Typer(
    cls=Sections,
    help="Learn from a model's reasoning: what it does that another does not, what changed in "
    "training, and why one problem goes wrong. Start with: cotgraph demo",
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
