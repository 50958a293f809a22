"""Write the reference pages from the code. A test holds them to it.

Run from the repository root:  python scripts/make_reference.py
"""

import inspect
import re
from pathlib import Path

import typer

import cotgraph
from cotgraph.cli.app import app

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
HEAD = "Written by `scripts/make_reference.py`."


def parameter_row(parameter):
    names = [*parameter.opts, *parameter.secondary_opts]
    if parameter.param_type_name == "argument":
        names = [parameter.metavar or parameter.name.upper()]
    choices = "/".join(map(str, getattr(parameter.type_descriptor, "choices", None) or ()))
    default = "" if parameter.default in (None, False) else str(parameter.default)
    if parameter.required:
        default = "required"
    cells = [f"`{', '.join(names)} {choices}".strip() + "`", parameter.help or "", default]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def commands():
    lines = [f"# The command line\n\n{HEAD}"]

    def describe(name, command):
        if children := getattr(command, "commands", None):
            for child in sorted(children):
                describe(f"{name} {child}", children[child])
            return
        lines.append(f"\n## {name}\n\n{' '.join(inspect.cleandoc(command.help).split())}\n")
        if command.params:
            lines.extend(["| | | default |", "|---|---|---|"])
        lines.extend(map(parameter_row, command.params))

    describe("cotgraph", typer.main.get_command(app))
    return "\n".join(lines) + "\n"


def api():
    lines = [f"# The Python API\n\n{HEAD} The tests run every example."]

    def describe(title, call):
        options = [
            each for each in inspect.signature(call).parameters.values() if each.name != "self"
        ]
        signature = inspect.Signature([each.replace(annotation=each.empty) for each in options])
        text, _, example = inspect.getdoc(call).partition("\nExample:\n")
        text, _, arguments = text.partition("\nArgs:\n")
        listed = re.sub(
            r"^    (\**\w+):", r"- `\1`:", re.sub(r"\n {8,}", " ", arguments), flags=re.M
        )
        parts = [f"### {title}", f"`{title}{signature}`", text.strip(), listed.strip()]
        lines.extend(
            filter(None, [*parts, f"```pycon\n{inspect.cleandoc(chr(10) + example)}\n```"])
        )

    lines.append("## Functions")
    for name in ("connect", "preview", "sample", "resample", "named_queries"):
        describe(f"cotgraph.{name}", getattr(cotgraph, name))
    for kind in (cotgraph.Workspace, cotgraph.Graph, cotgraph.Study):
        lines += [f"## {kind.__name__}", inspect.getdoc(kind)]
        for name, member in vars(kind).items():
            if isinstance(member, property) and not name.startswith("_"):
                lines += [f"### {kind.__name__.lower()}.{name}", inspect.getdoc(member)]
            elif inspect.isfunction(member) and not name.startswith("_"):
                describe(f"{kind.__name__.lower()}.{name}", member)
    return "\n\n".join(lines) + "\n"


PAGES = {"commands.md": commands, "api.md": api}

if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for page, make in PAGES.items():
        (FOLDER / page).write_text(make(), "utf-8")
