"""Named queries and users' own Cypher."""

import difflib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import pandas as pd

from cotgraph.data.records import NO_ANSWER
from cotgraph.errors import QueryError
from cotgraph.progress import note
from cotgraph.queries import catalog
from cotgraph.store import console, read
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph
from cotgraph.text import find_value, some


class Ran(NamedTuple):
    """A query that was run."""

    cypher: str
    parameters: dict[str, object]


_log: ContextVar[list[Ran] | None] = ContextVar("log", default=None)


@contextmanager
def recording() -> Iterator[list[Ran]]:
    """Collect the queries that this thread runs."""
    ran: list[Ran] = []
    token = _log.set(ran)
    try:
        yield ran
    finally:
        _log.reset(token)


def named_queries() -> pd.DataFrame:
    """The query library: each query's name, description, parameters and Cypher."""
    return pd.DataFrame(
        {
            "name": query.name,
            "description": query.description,
            "parameters": [
                each.name if each.default is None else f"{each.name}={each.default}"
                for each in query.parameters
            ],
            "cypher": query.cypher,
        }
        for query in catalog.named_queries().values()
    )


def name_of(cypher: str) -> str | None:
    """The name of the shipped query with exactly this text, which may then use GDS."""
    queries = catalog.named_queries().values()
    return next((each.name for each in queries if each.cypher.split() == cypher.split()), None)


def log(ran: Ran) -> None:
    if (queries := _log.get()) is not None:
        queries.append(ran)


def is_name(query: str) -> bool:
    """No Cypher query is a single word."""
    return query.replace("-", "_").isidentifier()


def run(
    database: Database,
    graph: StoredGraph | None,
    query: str,
    parameters: Mapping[str, object],
    limits: console.Limits,
) -> pd.DataFrame:
    bound: dict[str, object] = {"graph": graph.name} if graph else {}
    if not query.strip():
        raise QueryError("The query is empty.")
    if is_name(query) and graph:
        named = find(query)
        ran = Ran(named.cypher, bound | _checked(database, graph, named.bind(parameters)))
        table = console.run_named(database, named, ran.parameters, limits)
    else:
        ran = Ran(query, {**parameters, **bound})
        table = console.run_cypher(database, query, ran.parameters, limits)
    log(ran)
    if is_name(query) and "limit" not in parameters and len(table) == ran.parameters.get("limit"):
        note(f"These are the first {len(table)} rows. For more, raise --param limit=N.")
    if table.attrs["cut"]:
        note(f"The result was cut at {limits.rows:,} rows. Raise --max-rows to get more.")
    return table


def find(name: str) -> catalog.NamedQuery:
    queries = catalog.named_queries()
    if name not in queries:
        near = "".join(
            f" Did you mean {each}?" for each in difflib.get_close_matches(name, queries, 1)
        )
        raise QueryError(f"There is no query named {name}.{near} List them with: cotgraph query")
    return queries[name]


def _checked(
    database: Database, graph: StoredGraph, values: dict[str, object]
) -> dict[str, object]:
    """Parameters that would only give an empty table, and so mislead, get a message instead."""
    if values.get("level") == "strategy" and not graph.fields["strategies"]:
        raise QueryError(
            f"{graph.name} has no strategies. Add --param level=theme, "
            f"or label it: cotgraph strategies {graph.name} --cues FILE"
        )
    for name in ("limit", "length", "k", "sample"):
        if isinstance(number := values.get(name), int) and number < (name in ("k", "sample")):
            raise QueryError(f"{name} cannot be {number}.")
    for name, count in (("cluster", "clusters"), ("theme", "themes"), ("ordinal", "rollouts")):
        if isinstance(number := values.get(name), int) and not 0 <= number < graph.fields[count]:
            last = graph.fields[count] - 1
            raise QueryError(f"The {count} of {graph.name} run from 0 to {last}, not to {number}.")
    if "pattern" in values or "source" in values:
        _check_labels(database, graph, values)
    if values.get("answer") is not None:
        values["answer"] = _spelling(database, graph, "answer", str(values["answer"]))
    if (values.get("property") is None) != (values.get("value") is None):
        raise QueryError("A group takes both --param property=NAME and --param value=VALUE.")
    if values.get("property") is not None:
        values["value"] = _spelling(database, graph, str(values["property"]), str(values["value"]))
    return values


def _check_labels(database: Database, graph: StoredGraph, values: dict[str, Any]) -> None:
    rows = database.read("load_levels", build=graph.build)
    known = [str(row["fields"]["id"]) for row in rows if row["level"] == values["level"]]
    for name in values["pattern"] if "pattern" in values else (values["source"], values["target"]):
        if name not in [*known, "*"]:
            raise QueryError(
                f"{graph.name} has no {values['level']} {name}. It has: {some(known)}."
            )


def _spelling(database: Database, graph: StoredGraph, name: str, value: str) -> str:
    """The value as Cypher's toString writes it."""
    known = [
        row["value"] for row in database.read("property_values", build=graph.build, property=name)
    ]
    if known == [NO_ANSWER] and value != NO_ANSWER:
        read.load_traces(database, graph).column(name)  # It names the properties that exist.
    return find_value(name, value, known)
