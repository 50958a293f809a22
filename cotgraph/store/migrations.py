"""The store's format, and the numbered migrations that lead to it.

Migration N takes a store from format N - 1 to N, and an empty database has format 0. It is
recorded only when it is done, so it must be safe to kill, to run again, and to run twice at once.
"""

from collections.abc import Callable
from functools import partial

import neo4j

from cotgraph.queries.catalog import statement


def _indexes(name: str, session: neo4j.Session) -> None:
    for cypher in statement(f"migrations/{name}").split(";\n"):
        session.execute_write(_run, [cypher])


def _free_the_names_of_leanings(session: neo4j.Session) -> None:
    _indexes("2_schema", session)
    while session.execute_write(_run, [statement("lock"), statement("migrations/2_graph")]):
        pass


def _ready_for_large_studies(session: neo4j.Session) -> None:
    _indexes("3_schema", session)
    while session.execute_write(_run, [statement("lock"), statement("migrations/3_graphs")]):
        pass
    for name in ("3_studies", "3_ideas"):
        session.execute_write(_run, [statement("lock"), statement(f"migrations/{name}")])


MIGRATIONS: dict[int, Callable[[neo4j.Session], None]] = {
    1: partial(_indexes, "1_schema"),
    2: _free_the_names_of_leanings,
    3: _ready_for_large_studies,
}
FORMAT = max(MIGRATIONS)


def migrate(session: neo4j.Session, current: int, complete: Callable[[], None]) -> None:
    """`complete` computes what older graphs lack. The store has the new format only after that."""
    for number in range(current + 1, FORMAT + 1):
        MIGRATIONS[number](session)
        if number == FORMAT:
            complete()
        session.execute_write(_run, [statement("set_format")], format=number)


def _run(
    transaction: neo4j.ManagedTransaction, statements: list[str], /, **parameters: int
) -> bool:
    """Whether the last statement gave a row."""
    results = [list(transaction.run(cypher, dict(parameters))) for cypher in statements]
    return bool(results[-1])
