"""A query's parameters, checked: one that would only give an empty table gets a message instead."""

import json
from collections.abc import Sequence
from typing import Any

from cotgraph.data.filter import Filter, Where
from cotgraph.data.records import NO_ANSWER
from cotgraph.errors import InputError, QueryError
from cotgraph.interface import spelled
from cotgraph.levels import STRATEGY, THEME
from cotgraph.progress import note
from cotgraph.queries.catalog import as_parameter
from cotgraph.store import read, tags
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph
from cotgraph.text import find_value, some

_LEAST = {"limit": 0, "length": 0, "k": 1, "sample": 1, "steps": 1}


def group_filter(values: dict[str, Any], where: Where) -> Filter:
    """`where`, with the group that the parameters `property` and `value` name, which are removed."""
    name = values.pop("property", None)
    value = values.pop("value", None)
    if (name is None) != (value is None):
        both = f"{as_parameter('property', 'NAME')} and {as_parameter('value', 'VALUE')}"
        raise QueryError(f"A group takes both {both}.")
    more = Filter.of(None if name is None else {name: value})
    return Filter(Filter.of(where).conditions + more.conditions)


def spell_filter(database: Database, graphs: Sequence[StoredGraph], where: Filter) -> Filter:
    """The filter with its values as Cypher's toString writes them."""
    return where.among(lambda name: _values(database, graphs, name))


def check(database: Database, graphs: Sequence[StoredGraph], values: dict[str, Any]) -> None:
    """Check the declared parameters of a query, and respell an answer as the graph does."""
    for name, least in _LEAST.items():
        if isinstance(number := values.get(name), int) and number < least:
            raise QueryError(f"{name} cannot be {number}.")
    for name in filter(None, map(values.get, ("by", "tag"))):
        _values(database, graphs, name)
    if "phrase" in values and not str(values["phrase"]).strip():
        raise QueryError("The phrase is empty.")
    if len(graphs) != 1:
        return
    [graph] = graphs
    if values.get("level") == STRATEGY.name:
        require_strategies(graph)
    for name, count in (("cluster", "clusters"), ("theme", "themes"), ("ordinal", "rollouts")):
        if isinstance(number := values.get(name), int) and not 0 <= number < graph.fields[count]:
            last = graph.fields[count] - 1
            raise QueryError(f"The {count} of {graph.name} run from 0 to {last}, not to {number}.")
    if "level" in values and ("pattern" in values or "source" in values):
        _check_labels(database, graph, values)
    if values.get("answer") is not None:
        known = _values(database, graphs, "answer")
        values["answer"] = find_value("answer", values["answer"], known)


def explain_tag(database: Database, graphs: Sequence[StoredGraph], name: object) -> None:
    """Say why a query about a tag gave no row, if the tag has no steps to give."""
    rules = tags.load_rules(database, [graph.build for graph in graphs])
    written = {own[name] for own in rules.values() if isinstance(name, str) and name in own}
    if not written:
        note(f"{name} is not a tag.")
    elif all(json.loads(each).get("part") == "response" for each in written):
        note(f"The tag {name} lies on the response, and marks no step.")


def require_strategies(graph: StoredGraph) -> None:
    if not graph.fields["strategies"]:
        how = spelled(
            python="with cues", terminal=f"with: cotgraph strategies {graph.name} --cues FILE"
        )
        raise QueryError(
            f"{graph.name} has no strategies. Add {as_parameter('level', THEME.name)}, or label it {how}"
        )


def _check_labels(database: Database, graph: StoredGraph, values: dict[str, Any]) -> None:
    rows = database.read("load_levels", build=graph.build)
    known = [str(row["fields"]["id"]) for row in rows if row["level"] == values["level"]]
    for name in values["pattern"] if "pattern" in values else (values["source"], values["target"]):
        if name not in [*known, "*"]:
            raise QueryError(
                f"{graph.name} has no {values['level']} {name}. It has: {some(known)}."
            )


def _values(database: Database, graphs: Sequence[StoredGraph], name: str) -> list[str]:
    builds = [graph.build for graph in graphs]
    known = [row["value"] for row in database.read("property_values", builds=builds, property=name)]
    if known == [NO_ANSWER] and name != "answer":
        names = some(read.load_labels(database, graphs[0]).properties, 30)
        raise InputError(f"No rollout has a value for {name}. The properties are: {names}.")
    return known
