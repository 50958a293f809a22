"""What a user's own Cypher may do: read, and nothing else.

A READ transaction is not enough. It lets through procedures that drop projections or end other
sessions, and clauses that read files. So the plan of the query is checked before it runs.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from cotgraph.errors import QueryError

_REFUSED_OPERATORS = {
    "LoadCSV": "LOAD CSV",
    "ShowTransactions": "SHOW TRANSACTIONS",
    "TerminateTransactions": "TERMINATE TRANSACTIONS",
    "ShowSettings": "SHOW SETTINGS",
    "TransactionApply": "CALL ... IN TRANSACTIONS",
    "TransactionForeach": "CALL ... IN TRANSACTIONS",
}
_PROCEDURES = {
    "db.labels",
    "db.propertykeys",
    "db.relationshiptypes",
    "db.schema.nodetypeproperties",
    "db.schema.reltypeproperties",
    "db.schema.visualization",
}
_FUNCTION_FAMILIES = (
    *("date.", "datetime.", "duration.", "localdatetime.", "localtime.", "time."),
    *("point.", "vector.", "gds.similarity.", "gds.version", "gds.util."),
)
# Algorithms that only read, and the making of a projection, all under the name that cotgraph drops.
_ON_PROJECTION = re.compile(
    r"gds\.(?:[\w.]+\.(?:stream|stats)(?:\.estimate)?|graph\.project)\(\$projection(?=[,)])", re.I
)
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|`[^`]*`""")
_QUALIFIED_CALL = re.compile(r"(\w+(?:\.\w+)+)\(")


def check_plan(query_type: str | None, plan: Mapping[str, Any] | None) -> None:
    if query_type != "r" or not plan:
        raise _refusal("This query would change the database")
    if plan["operatorType"].endswith("@system"):
        raise _refusal("Administration commands are not allowed")
    for operator in _operators(plan):
        kind = operator["operatorType"].partition("@")[0]
        if kind in _REFUSED_OPERATORS:
            raise _refusal(f"{_REFUSED_OPERATORS[kind]} is not allowed")
        _check_calls(kind, str(operator.get("args", {}).get("Details", "")))


def _check_calls(operator: str, details: str) -> None:
    if operator == "ProcedureCall" and details.lower().startswith("gds.graph.project"):
        raise _refusal("Project with the function gds.graph.project, not the procedure")
    details = _ON_PROJECTION.sub("db.labels(", _QUOTED.sub("_", details))
    name = details.partition("(")[0]
    if operator == "ProcedureCall" and name.lower() not in _PROCEDURES:
        if name.endswith((".stream", ".stats")):
            raise QueryError(
                f"{name} takes $projection as its graph, which cotgraph makes and drops."
            )
        raise _refusal(f"The procedure {name} is not allowed")
    # A function can have effects too: gds.graph.project is one.
    for name in _QUALIFIED_CALL.findall(details):
        if name.lower() not in _PROCEDURES and not name.lower().startswith(_FUNCTION_FAMILIES):
            raise _refusal(f"The function {name} is not allowed")


def _operators(plan: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    yield plan
    for child in plan.get("children", ()):
        yield from _operators(child)


def _refusal(cause: str) -> QueryError:
    return QueryError(
        f"{cause}: queries here are read-only.\n"
        "To run it anyway, connect another Neo4j client; cotgraph server status says how."
    )
