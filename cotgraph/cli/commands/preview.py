"""cotgraph preview"""

from typing import TYPE_CHECKING, Annotated

import typer

import cotgraph
from cotgraph.cli import input_options as inputs
from cotgraph.cli.output import Format, print_table
from cotgraph.data.settings import Split

if TYPE_CHECKING:
    import pandas as pd

SHOWN_ROLLOUTS = 20
SHOWN_STEPS = 12
SHOWN_DOUBTFUL = 6


def register(app: typer.Typer) -> None:
    app.command()(preview)


def preview(
    files: inputs.Files,
    expected: inputs.Expected = None,
    grader: inputs.Grader = "auto",
    columns: inputs.Columns = None,
    set: inputs.Set = None,
    where: inputs.Where = None,
    problem: inputs.Problem = None,
    encoding: inputs.Encoding = None,
    skip_invalid: inputs.SkipInvalid = False,
    split: Annotated[Split, typer.Option(help="What one step is.")] = "chunks",
    style: Format = "table",
) -> None:
    """Show how files are read, graded and split. Needs no database and no model."""
    options = inputs.read_options(
        expected, grader, columns, set, where, problem, encoding, skip_invalid
    )
    rows = cotgraph.preview(files, split=split, **options)
    if style == "table":
        _print_overview(rows)
    else:
        print_table(rows, style)


def _print_overview(rows: "pd.DataFrame") -> None:
    import pandas as pd

    from cotgraph.ingest.preview import least_certain, rules_used, summarise

    problems = summarise(rows)
    print_table(problems.head(SHOWN_ROLLOUTS), "table", f"Problems ({len(problems):,})")
    print_table(rules_used(rows), "table", "How the answers were found")
    if len(doubtful := least_certain(rows, SHOWN_DOUBTFUL)):
        print_table(doubtful, "table", "The least certain. Check these")
    first = rows.head(SHOWN_ROLLOUTS)
    shown = ["id", "model", "checkpoint", "answer", "correct", "truncated"]
    brief = first.filter(shown).assign(
        steps=first["steps"].map(len),
        reasoning=[" ".join(text[:200].split())[:60] for text in first["reasoning"]],
    )
    more = "; --format json gives all" if len(first) < len(rows) else ""
    print_table(brief, "table", f"Rollouts ({len(first)} of {len(rows)}{more})")
    steps = rows["steps"].iloc[0]
    title = f"Steps of the first rollout ({len(steps[:SHOWN_STEPS])} of {len(steps)})"
    print_table(pd.DataFrame({"step": steps[:SHOWN_STEPS]}), "table", title)
