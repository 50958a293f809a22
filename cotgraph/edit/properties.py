"""A user's own properties of stored rollouts. A property and a tag share one set of names."""

from collections.abc import Collection, Sequence
from typing import Any, TypeAlias

import pandas as pd

from cotgraph.data.records import STORED_NAMES, Rollout
from cotgraph.errors import InputError
from cotgraph.ingest.read.columns import NAMES, plain_name
from cotgraph.ingest.read.scalars import is_nested, scalar
from cotgraph.ingest.read.side_tables import Table, match_rows
from cotgraph.interface import option
from cotgraph.progress import note
from cotgraph.snapshot import Snapshot, StudySnapshot
from cotgraph.store import change, tags
from cotgraph.text import counted, some

Opened: TypeAlias = Snapshot | StudySnapshot


def rules_of(opened: Opened) -> dict[str, dict[str, str]]:
    """For the build of each graph, the written rule of each of its tags."""
    builds = [graph.build for graph in change.graphs_of(opened.stored)]
    return tags.load_rules(opened.database, builds)


def check_tag_name(opened: Opened, name: str) -> None:
    """A tag replaces a tag, and no property."""
    _check_word(name)
    if name == "checkpoint":
        raise _unusable(name)
    rules = rules_of(opened)
    for graph, rollouts in change.by_graph(opened.stored, opened.records):
        if name not in rules[graph.build] and name in _own_names(rollouts):
            raise InputError(
                f"{opened.stored.name} has the property {name}. "
                "Use another name, or remove the property."
            )


def check_property_names(opened: Opened, names: Sequence[str], *, replace: bool) -> None:
    for name in names:
        _check_word(name)
    _refuse_tags(opened, names, "Use another name, or remove the tag.")
    if not replace and (taken := _own_names(opened.records) & set(names)):
        raise InputError(
            f"{opened.stored.name} has the property {min(taken)}. "
            f"Use another name, or {option('replace', True)}."
        )


def rows_of_table(opened: Opened, table: Table) -> list[tuple[str, int, dict[str, Any]]]:
    """Each row's place in the table, the row of its rollout in `opened`, and its other cells."""
    records: dict[str, Sequence[Rollout]] = {}
    rows: dict[str, Sequence[int]] = {}
    for graph, own in change.by_graph(opened.stored, range(len(opened.records))):
        records[graph.name] = opened.records[own[0] : own[-1] + 1]
        rows[graph.name] = own
    return [
        (place, rows[graph][ordinal], cells)
        for place, graph, ordinal, cells in match_rows(table, records)
    ]


def add_properties(opened: Opened, table: Table, replace: bool) -> pd.DataFrame:
    """Nothing is written unless the whole table can be. A rollout with no row keeps what it has."""
    changes: list[dict[str, Any]] = [{} for _ in opened.records]
    rows = rows_of_table(opened, table)
    built_in = set(filter(_is_built_in, {name for _, _, cells in rows for name in cells}))
    for place, row, cells in rows:
        for name in cells.keys() - built_in:
            if is_nested(cells[name]):
                raise InputError(
                    f"{place} has a nested value as its {name}. A property is a single value."
                )
            value = scalar(cells[name])
            if changes[row].setdefault(name, value) != value:
                raise InputError(
                    f"{place} gives its rollout another {name} than an earlier row does."
                )
    given = pd.DataFrame(changes)
    if built_in:
        note(f"Left out, as they are cotgraph's own: {some(sorted(built_in))}.")
    if given.columns.empty:
        raise InputError("The table has no column to add, besides those that name the rollouts.")
    check_property_names(opened, list(given.columns), replace=replace)
    change.set_properties(opened.database, opened.stored, changes)
    figures = {"rollouts": given.count(), "without": given.isna().sum(), "values": given.nunique()}
    return pd.DataFrame(figures).sort_index().reset_index(names="property")


def remove_properties(opened: Opened, names: str | Sequence[str]) -> None:
    names = [names] if isinstance(names, str) else list(names)
    _refuse_tags(opened, names, f"Remove it as a tag, with {option('remove', True)}.")
    own = {name for rollout in opened.records for name in rollout.properties}
    if missing := [name for name in names if name not in own]:
        raise InputError(
            f"{opened.stored.name} has no property {missing[0]} that can be removed. "
            f"Those that can: {some(sorted(own), 30) or 'none'}."
        )
    changes = [{name: None for name in names if name in each.properties} for each in opened.records]
    change.set_properties(opened.database, opened.stored, changes)
    note(f"Removed {some(names)} from {counted(sum(map(bool, changes)), 'rollout')}.")


def _own_names(rollouts: Sequence[Rollout]) -> set[str]:
    names = {name for rollout in rollouts for name in rollout.properties}
    if any(rollout.checkpoint is not None for rollout in rollouts):
        names.add("checkpoint")
    return names


def _refuse_tags(opened: Opened, names: Collection[str], mend: str) -> None:
    if taken := {name for rules in rules_of(opened).values() for name in rules} & set(names):
        raise InputError(f"{opened.stored.name} has the tag {min(taken)}. {mend}")


def _check_word(name: str) -> None:
    if not (name.strip() and name.isprintable()) or "=" in name or _is_built_in(name):
        raise _unusable(name)


def _unusable(name: str) -> InputError:
    return InputError(f"{name!r} cannot name a label. Use a word of your own, as in eval_aware.")


def _is_built_in(name: str) -> bool:
    return plain_name(name) in {*STORED_NAMES, *NAMES, "cotgraph"}
