"""Running one statement of a query, with a time limit and a row cap."""

import re
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

import neo4j
import pandas as pd
from neo4j import exceptions
from neo4j.graph import Node, Path, Relationship

from cotgraph import server
from cotgraph.data.settings import QUERY_ROWS, QUERY_SECONDS, require
from cotgraph.data.tables import from_rows
from cotgraph.errors import DatabaseError, QueryError
from cotgraph.interface import option
from cotgraph.store import writers
from cotgraph.store.database import Database
from cotgraph.store.guard import check_plan

_GRACE_SECONDS = 2
"""How long after its time-out the server may take to stop a query by itself."""


@dataclass(frozen=True)
class Limits:
    """None lifts a limit."""

    seconds: float | None = QUERY_SECONDS
    rows: int | None = QUERY_ROWS

    def __post_init__(self) -> None:
        require("timeout", self.seconds, self.seconds is None or 0 < self.seconds < 1e9, "above 0")
        require("max_rows", self.rows, self.rows is None or self.rows >= 1, "at least 1")


def run_statement(
    database: Database,
    cypher: str,
    parameters: Mapping[str, object],
    limits: Limits,
    *,
    trusted: bool,
) -> pd.DataFrame:
    """Run a statement, and return on time. One that is not `trusted` may only read."""
    result: Future[pd.DataFrame] = Future()

    def work() -> None:
        try:
            with _reading(database, limits) as transaction:
                if not trusted:
                    summary = transaction.run(f"EXPLAIN\n{cypher}", dict(parameters)).consume()
                    check_plan(summary.query_type, summary.plan)
                result.set_result(_table(transaction, cypher, parameters, limits))
        except BaseException as error:
            if not result.done():
                result.set_exception(error)

    managed = database.managed
    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    if not wait([result], limits.seconds and limits.seconds + _GRACE_SECONDS).done:
        raise _runaway(database, limits, managed)
    worker.join(_GRACE_SECONDS)
    if managed and isinstance(result.exception(), DatabaseError):
        time.sleep(0.5)  # The server closes its connections before it has logged why.
        if server.ran_out_of_memory():
            _restart(database)
            raise QueryError(
                "The query took more memory than the database has, which ended it. It is being "
                "started again, and has lost nothing. Narrow the query, or raise COTGRAPH_SERVER_GB."
            )
    return result.result()


def _runaway(database: Database, limits: Limits, managed: bool) -> QueryError:
    """Neo4j looks at the clock only between rows, so a loop inside one expression runs on."""
    busy = any(writers.may_live(row["writer"], row["build"]) for row in database.read("drafts"))
    if restarting := managed and not busy:
        _restart(database)
    state = (
        "is being started again, and has lost nothing" if restarting else "is still at work on it"
    )
    return QueryError(
        f"{_stopped(limits)} Neo4j cannot interrupt a loop inside one expression, such as a large "
        f"reduce, so the database {state}."
    )


def _restart(database: Database) -> None:
    database.lost = True
    server.kill()
    server.start_in_background()


def _stopped(limits: Limits) -> str:
    return (
        f"The query was stopped after {limits.seconds:g} seconds. "
        f"Narrow it, or raise {option('timeout')}."
    )


@contextmanager
def _reading(database: Database, limits: Limits) -> Iterator[neo4j.Transaction]:
    with database.session(neo4j.READ_ACCESS) as session:
        transaction = session.begin_transaction(timeout=limits.seconds)
        try:
            yield transaction
        except exceptions.Neo4jError as error:
            if limits.seconds and re.search("TimedOut|Terminated", error.code or ""):
                raise QueryError(_stopped(limits)) from error
            # Java's word for a size that overflowed.
            if re.fullmatch(r"-\d+", error.message or ""):
                raise QueryError(
                    "The query made a text or a list too large for the database's memory."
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
