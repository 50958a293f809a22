"""Running named queries and users' Cypher, with a time limit and a row cap."""

import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

import neo4j
import pandas as pd
from neo4j import exceptions
from neo4j.graph import Node, Path, Relationship

from cotgraph.data.settings import QUERY_ROWS, QUERY_SECONDS
from cotgraph.data.tables import from_rows
from cotgraph.errors import InputError, QueryError
from cotgraph.queries.catalog import NamedQuery
from cotgraph.store.database import Database
from cotgraph.store.guard import check_plan


@dataclass(frozen=True)
class Limits:
    """None lifts a limit."""

    seconds: float | None = QUERY_SECONDS
    rows: int | None = QUERY_ROWS

    def __post_init__(self) -> None:
        if self.seconds is not None and not 0 < self.seconds < 1e9:
            raise InputError(f"--timeout must be above 0, not {self.seconds}.")
        if self.rows is not None and self.rows < 1:
            raise InputError(f"--max-rows must be at least 1, not {self.rows}.")


def run_cypher(
    database: Database, cypher: str, parameters: Mapping[str, object], limits: Limits
) -> pd.DataFrame:
    """Run a user's query if all that it does is read."""
    with _reading(database, limits) as transaction:
        summary = transaction.run(f"EXPLAIN\n{cypher}", dict(parameters)).consume()
        check_plan(summary.query_type, summary.plan)
        return _table(transaction, cypher, parameters, limits)


def run_named(
    database: Database, query: NamedQuery, parameters: Mapping[str, object], limits: Limits
) -> pd.DataFrame:
    def run(cypher: str) -> pd.DataFrame:
        with _reading(database, limits) as transaction:
            return _table(transaction, cypher, parameters, limits)

    if len(query.statements) == 1:
        return run(query.cypher)
    database.require_gds()
    project, algorithm, drop = query.statements
    parameters = {**parameters, "projection": f"cotgraph-{uuid.uuid4().hex}"}
    try:
        run(project)
        return run(algorithm)
    finally:
        run(drop)


@contextmanager
def _reading(database: Database, limits: Limits) -> Iterator[neo4j.Transaction]:
    with database.session(neo4j.READ_ACCESS) as session:
        transaction = session.begin_transaction(timeout=limits.seconds)
        try:
            yield transaction
        except exceptions.Neo4jError as error:
            if limits.seconds and re.search("TimedOut|Terminated", error.code or ""):
                raise QueryError(
                    f"The query was stopped after {limits.seconds:g} seconds. "
                    "Narrow it, or raise --timeout."
                ) from error
            raise QueryError(_without_explain(error.message or str(error))) from error
        except (OverflowError, TypeError, ValueError) as error:
            raise QueryError(f"A parameter cannot be sent to Neo4j: {error}") from error
        finally:
            transaction.close()


def _table(
    transaction: neo4j.Transaction, cypher: str, parameters: Mapping[str, object], limits: Limits
) -> pd.DataFrame:
    result = transaction.run(cypher, dict(parameters))
    rows = [
        {name: _plain(value) for name, value in dict(record).items()}
        for record in islice(result, limits.rows)
    ]
    table = from_rows(rows, result.keys())
    table.attrs["cut"] = result.peek() is not None
    return table


def _plain(value: Any) -> object:
    """Nodes and edges become dictionaries, whose own fields begin with an underscore."""
    if isinstance(value, Node):
        return {"_node": value.element_id, "_labels": sorted(value.labels), **_fields(value)}
    if isinstance(value, Relationship):
        source, target = (node.element_id if node is not None else None for node in value.nodes)
        return {"_type": value.type, "_source": source, "_target": target, **_fields(value)}
    if isinstance(value, Path):
        return {"nodes": _plain(list(value.nodes)), "edges": _plain(list(value.relationships))}
    if isinstance(value, dict):
        return _fields(value)
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | int | float | None) else str(value)


def _fields(holder: Mapping[str, Any]) -> dict[str, object]:
    return {name: _plain(item) for name, item in holder.items() if name != "cotgraph_build"}


def _without_explain(message: str) -> str:
    """Neo4j's message, with its line number counted in the user's own text."""
    return re.sub(
        r"\(line (\d+), column (\d+) \(offset: \d+\)\)",
        lambda place: f"(line {max(int(place[1]) - 1, 1)}, column {place[2]})",
        message,
    )
