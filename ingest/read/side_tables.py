"""A user's table about stored rollouts or steps: its rows, each with the rollout that it names."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from cotgraph.data.records import Rollout
from cotgraph.errors import InputError
from cotgraph.ingest.read.checkpoints import as_checkpoint
from cotgraph.ingest.read.columns import plain_name
from cotgraph.ingest.read.entries import Refusal
from cotgraph.ingest.read.files import table_records
from cotgraph.ingest.read.formats import binary_tables
from cotgraph.ingest.read.scalars import field_text, is_nested, scalar
from cotgraph.progress import note

Table: TypeAlias = pd.DataFrame | str | os.PathLike[str]
_Index: TypeAlias = dict[tuple[str, ...], list[tuple[str, int]]]

_IDS = ("ordinal", "id", "rollout", "rollout_id")
_SCOPES = ("graph", "problem", "model", "prompt")
KEYS = (*_IDS, *_SCOPES)


class Matched(NamedTuple):
    place: str
    graph: str
    ordinal: int
    cells: dict[str, Any]
    """All but those that name the rollout."""


def match_rows(table: Table, graphs: Mapping[str, Sequence[Rollout]]) -> list[Matched]:
    """A row names its rollout by `ordinal` or `id`, and if need be by graph, model and the like.

    Its `checkpoint` is looked at only where the others leave several rollouts.
    """
    indexes: dict[tuple[str, ...], _Index] = {}
    matched = []
    strays = []
    for place, record in _records(table):
        cells = {
            name.strip(): cell for name, cell in record.items() if plain_name(name) not in KEYS
        }
        keys = {
            plain_name(name): _key(place, name, cell)
            for name, cell in record.items()
            if plain_name(name) in KEYS
        }
        if not (name := next((each for each in _IDS if each in keys), None)):
            raise InputError(f"{place} has no column id or ordinal, so it names no rollout.")
        given = tuple(each for each in keys if keys[each] is not None or each == name)
        if given not in indexes:
            indexes[given] = _index(graphs, given)
        found = indexes[given].get(tuple(keys[each] or "-" for each in given), [])
        if len(found) > 1 and "checkpoint" in cells:
            checkpoint = as_checkpoint(scalar(cells.pop("checkpoint")))
            found = [
                (graph, at) for graph, at in found if graphs[graph][at].checkpoint == checkpoint
            ]
        if len(found) > 1:
            raise InputError(
                f"{place}: {len(found)} rollouts have the {name} {keys[name]}. "
                "Add a column graph, model, checkpoint or prompt."
            )
        if found:
            matched.append(Matched(place, *found[0], cells))
        else:
            strays.append(f"{place} ({name} {keys[name]})")
    if not matched:
        example = next(iter(graphs.values()))[0].id
        first = f" The first is {strays[0]}, where ids look like {example}." if strays else ""
        raise InputError(
            f"No row of the table names a stored rollout, and nothing was changed.{first}"
        )
    if strays:
        note(
            f"{len(strays):,} rows name no stored rollout, and are left out. The first is {strays[0]}."
        )
    return matched


def _index(graphs: Mapping[str, Sequence[Rollout]], names: tuple[str, ...]) -> _Index:
    index: _Index = defaultdict(list)
    for graph, rollouts in graphs.items():
        for ordinal, rollout in enumerate(rollouts):
            own = {
                **dict.fromkeys(_IDS, rollout.id),
                "ordinal": str(ordinal),
                "graph": graph,
                "problem": rollout.problem,
                "model": rollout.model,
                "prompt": rollout.prompt,
            }
            index[tuple((own[name] or "").strip() for name in names)].append((graph, ordinal))
    return index


def _key(place: str, name: str, cell: object) -> str | None:
    if is_nested(cell):
        raise InputError(f"{place} has a nested value as its {name}.")
    return (field_text(name, cell) or "").strip() or None


def _records(table: Table) -> Iterator[tuple[str, Mapping[str, Any]]]:
    if isinstance(table, pd.DataFrame):
        found = binary_tables.frame(table, "The DataFrame")
    elif Path(table).is_file():
        found = table_records(Path(table), _IDS)
    else:
        raise InputError(f"There is no file named {str(table)[:200]!r}.")
    for item in found:
        if isinstance(item, Refusal):
            raise InputError(f"{item.place} {item.detail}")
        if not isinstance(item[1], Mapping):
            raise InputError(f"{item[0]} is not an object with fields.")
        yield item[0], {str(name): cell for name, cell in item[1].items()}
