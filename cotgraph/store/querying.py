"""Named queries and users' own Cypher."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, NamedTuple

import pandas as pd

from cotgraph.data.filter import Filter, Where
from cotgraph.errors import DatabaseError, QueryError
from cotgraph.interface import option, spelled
from cotgraph.levels import CLUSTER
from cotgraph.progress import note
from cotgraph.public import public
from cotgraph.queries import catalog
from cotgraph.queries.catalog import NamedQuery, as_parameter
from cotgraph.store import console, parameters, projections
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph
from cotgraph.store.hints import hints

_OWN_PROJECTION = re.compile(r"graph\s*\.\s*project")
_NEEDS_BOTH_WAYS = re.compile(
    r"\bgds\.(?:leiden|triangle|localClustering|kcore|bridges|articulation|spanningTree)", re.I
)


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


@public
def named_queries() -> pd.DataFrame:
    """The query library: each query's name, description, parameters and Cypher.

    Example:
        >>> cotgraph.named_queries().set_index("name").loc["search", "parameters"]
        ['text', 'limit=20']
    """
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


def log(ran: Ran) -> None:
    if (queries := _log.get()) is not None:
        queries.append(ran)


def graphs_meant(
    query: NamedQuery, given: Mapping[str, object], graphs: Sequence[StoredGraph]
) -> list[StoredGraph]:
    """The graphs that a query over the whole store names, as in `{graph: 'a'}`; else all."""
    named = set()
    for match in re.finditer(r"\bgraph\s*:\s*(?:\$(\w+)|(['\"]) *\2|\w+\.)", query.code):
        if match[1]:
            named.add(str(given.get(match[1])))
        elif match[2]:
            named.add(query.cypher[match.end(2) : match.end() - 1])
        else:
            return list(graphs)
    return [graph for graph in graphs if graph.name in named or not named]


def is_name(query: str) -> bool:
    """No Cypher query is a single word."""
    return query.replace("-", "_").isidentifier()


def read_query(query: str) -> NamedQuery:
    """A shipped query by its name, or a user's own."""
    if not query.strip():
        raise QueryError("The query is empty.")
    if not is_name(query):
        return catalog.parse(query)
    queries = catalog.named_queries()
    if query not in queries:
        near = "".join(
            f" Did you mean {each}?" for each in difflib.get_close_matches(query, queries, 1)
        )
        listing = spelled(python="cotgraph.named_queries()", terminal="cotgraph query")
        raise QueryError(f"There is no query named {query}.{near} List them with: {listing}")
    return queries[query]


def require_scope(
    query: NamedQuery, scope: Mapping[str, object], given: Mapping[str, object]
) -> None:
    """Refuse a graph's query on a study, and a study's on a graph."""
    for name, other in (("graph", "study"), ("study", "graph")):
        if query.uses(name) and name not in scope and name not in given and other in scope:
            raise QueryError(f"{query.name} is for a {name}, and {scope[other]} is a {other}.")
    if query.uses("projection") and "study" in scope and not _OWN_PROJECTION.search(query.code):
        raise QueryError("$projection is of one graph. Say which.")


def run(
    database: Database,
    graphs: Sequence[StoredGraph],
    scope: Mapping[str, object],
    query: NamedQuery,
    given: Mapping[str, object],
    where: Where,
    limits: console.Limits,
) -> pd.DataFrame:
    """`scope` binds `$graph` or `$study`, and `graphs` are those that it names."""
    require_scope(query, scope, given)
    values: dict[str, Any] = dict(given)
    projects = query.uses("projection") and not _OWN_PROJECTION.search(query.code)
    if query.uses("where") or projects:
        chosen = parameters.group_filter(values, where or values.pop("where", None))
    elif chosen := Filter.of(where):
        raise QueryError(f"{query.name} does not read $where, so it takes no {option('where')}.")
    values = query.bind(values)
    if graphs:
        declared = {each.name: values[each.name] for each in query.parameters}
        parameters.check(database, graphs, declared)
        values |= declared
        chosen = parameters.spell_filter(database, graphs, chosen)
    values |= scope
    if query.uses("where"):
        values |= chosen.parameters()
    if query.uses("projection"):
        with projections.projection_name(database) as name:
            if projects:
                _project(database, graphs, query, name, values, chosen)
            table = _run_statements(database, query, values | {"projection": name}, limits)
    else:
        _drop_abandoned_once(database)
        table = _run_statements(database, query, values, limits)
    log(Ran(query.cypher, values))
    if query.name == catalog.OWN and graphs:
        for hint in dict.fromkeys(hints(database, [g.build for g in graphs], query, values)):
            note(hint)
    if table.empty and "tag" in values and graphs:
        parameters.explain_tag(database, graphs, values["tag"])
    if "limit" not in given and len(table) == values.get("limit"):
        note(
            f"These are the first {len(table)} rows. For more, raise {as_parameter('limit', 'N')}."
        )
    if table.attrs["cut"]:
        note(f"The result was cut at {limits.rows:,} rows. Raise {option('max_rows')} to get more.")
    return table


def _run_statements(
    database: Database, query: NamedQuery, values: Mapping[str, object], limits: console.Limits
) -> pd.DataFrame:
    """The rows of the last statement. One that only drops the projection is left to cotgraph."""
    drop = re.compile(r"\s*CALL gds\.graph\.drop\(\$projection\b", re.IGNORECASE)
    statements = [each for each in query.statements if not drop.match(each)]
    if len(statements) != 1 and not (len(statements) == 2 and query.uses("projection")):
        raise QueryError(f"Give one statement at a time, not {len(statements)}.")
    trusted = query.name != catalog.OWN
    return [
        console.run_statement(database, s, values, limits, trusted=trusted) for s in statements
    ][-1]


def _project(
    database: Database,
    graphs: Sequence[StoredGraph],
    query: NamedQuery,
    name: str,
    values: Mapping[str, object],
    where: Filter,
) -> None:
    if len(graphs) != 1:
        raise QueryError("$projection is of one graph. Say which.")
    usual = "both" if _NEEDS_BOTH_WAYS.search(query.code) else "forward"
    level = values.get("level", CLUSTER.name)
    direction = values.get("direction", usual)
    projections.project_level(database, graphs[0], name, level, direction, where)


def _drop_abandoned_once(database: Database) -> None:
    if not database.swept:
        database.swept = True
        with suppress(DatabaseError):  # A server with no GDS has no projections.
            projections.drop_abandoned(database)
