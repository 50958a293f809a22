"""Adding a user's own properties to stored rollouts."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from cotgraph.data.records import STORED_NAMES
from cotgraph.errors import InputError
from cotgraph.ingest.read.columns import NAMES, plain_name
from cotgraph.ingest.read.scalars import is_nested, scalar
from cotgraph.ingest.read.side_tables import Table, match_rows
from cotgraph.interface import option
from cotgraph.progress import note
from cotgraph.snapshot import Snapshot
from cotgraph.store import change
from cotgraph.text import some


def check_new_name(graph: Snapshot, name: str, *, replace: bool, tag: bool = False) -> None:
    """A property and a tag share one set of names. A tag replaces a tag, and no property."""
    if not (name.strip() and name.isprintable()) or "=" in name or _is_built_in(name):
        raise InputError(f"{name!r} cannot name a label. Use a word of your own, as in eval_aware.")
    if name in graph.traces.tags and not tag:
        raise InputError(
            f"{graph.stored.name} has the tag {name}. Use another name, or remove the tag."
        )
    if name in graph.traces.properties and name not in graph.traces.tags and not replace:
        overwrite = "" if tag else f", or {option('replace', True)}"
        raise InputError(
            f"{graph.stored.name} has the property {name}. Use another name{overwrite}."
        )


def add_properties(graphs: Sequence[Snapshot], table: Table, replace: bool) -> pd.DataFrame:
    """Nothing is written unless the whole table can be. A rollout with no row keeps what it has."""
    records = {graph.stored.name: graph.records for graph in graphs}
    changes: dict[str, list[dict[str, Any]]] = {
        name: [{} for _ in each] for name, each in records.items()
    }
    built_in = set()
    for place, graph, ordinal, cells in match_rows(table, records):
        built_in |= set(filter(_is_built_in, cells))
        for name in cells.keys() - built_in:
            if is_nested(cells[name]):
                raise InputError(
                    f"{place} has a nested value as its {name}. A property is a single value."
                )
            if changes[graph][ordinal].setdefault(name, value := scalar(cells[name])) != value:
                raise InputError(
                    f"{place} gives its rollout another {name} than an earlier row does."
                )
    given = pd.DataFrame([row for rows in changes.values() for row in rows])
    if built_in:
        note(f"Left out, as they are cotgraph's own: {some(sorted(built_in))}.")
    if given.columns.empty:
        raise InputError("The table has no column to add, besides those that name the rollouts.")
    for each in graphs:
        for name in given.columns:
            check_new_name(each, name, replace=replace)
    for each in graphs:
        change.update_nodes(each.database, each.stored, "rollouts", changes[each.stored.name])
    figures = {"rollouts": given.count(), "without": given.isna().sum(), "values": given.nunique()}
    return pd.DataFrame(figures).sort_index().reset_index(names="property")


def _is_built_in(name: str) -> bool:
    return plain_name(name) in {*STORED_NAMES, *NAMES, "cotgraph"}
