"""The connection to Neo4j: transactions, retries, and its errors in a user's terms."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

import neo4j
from neo4j import exceptions

from cotgraph import server
from cotgraph.data.settings import Connection
from cotgraph.errors import DatabaseError
from cotgraph.progress import note
from cotgraph.queries.catalog import statement
from cotgraph.store.migrations import FORMAT, migrate

T = TypeVar("T")
Rows: TypeAlias = list[dict[str, Any]]

# Measured on real graphs, with the transaction log, and doubled.
_BYTES_A_STEP = 2000
_BYTES_A_TEXT_BYTE = 10

# The driver logs each retry, which would reach standard error beside our own message.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class Transaction:
    def __init__(self, transaction: neo4j.ManagedTransaction) -> None:
        self._transaction = transaction

    def run(self, name: str, /, **parameters: object) -> Rows:
        """Run the statement `queries/store/<name>.cypher`."""
        result = self._transaction.run(statement(name), parameters)
        return [dict(record) for record in result]


class Database:
    def __init__(self, connection: Connection, complete: Callable[["Database"], None]) -> None:
        """Use `build.migrate.open_database`, which has `complete`: the last step of a migration."""
        self._complete = complete
        self.connection = connection
        self.lost = False
        """The managed server was ended under this connection, so another must be opened."""
        self.swept = False
        """Abandoned projections were looked for."""
        self._has_gds = False
        self._migrating = threading.RLock()
        with self.explained():
            self.driver = neo4j.GraphDatabase.driver(
                connection.uri,
                auth=(connection.username, connection.password),
                connection_timeout=10,
                max_transaction_retry_time=5,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        try:
            self._format = self._stored_format()
            if self._format:  # A database that holds no store is left alone until the first write.
                self._prepare()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.driver.close()

    @contextmanager
    def session(self, access: str = neo4j.WRITE_ACCESS) -> Iterator[neo4j.Session]:
        with (
            self.explained(),
            self.driver.session(
                database=self.connection.database,
                default_access_mode=access,
                bookmark_manager=self.driver.execute_query_bookmark_manager,
            ) as session,
        ):
            yield session

    def read(self, name: str, /, **parameters: object) -> Rows:
        return list(self.stream(name, **parameters))

    def stream(self, name: str, /, **parameters: object) -> Iterator[dict[str, Any]]:
        """The rows of a statement that only reads, as they come."""
        with self.session(neo4j.READ_ACCESS) as session:
            yield from map(dict, session.run(statement(name), parameters))

    def write(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` in one transaction, and again if that meets a deadlock."""
        self._prepare()
        with self.session() as session:
            return session.execute_write(lambda transaction: work(Transaction(transaction)))

    @property
    def managed(self) -> bool:
        return server.status().uri == self.connection.uri

    def require_space(self, steps: int, text_bytes: int) -> None:
        """Refuse a write that would fill the managed server's disk."""
        if self.managed:
            server.require_space(_BYTES_A_STEP * steps + _BYTES_A_TEXT_BYTE * text_bytes)

    def require_gds(self) -> None:
        if self._has_gds:
            return
        with self.session(neo4j.READ_ACCESS) as session:
            try:
                session.run(statement("gds_version")).consume()
            except exceptions.CypherSyntaxError:
                raise DatabaseError(
                    f"The Neo4j server at {self.connection.uri} has no Graph Data Science (GDS) "
                    "plugin.\nInstall GDS 2.13 or later there, or unset NEO4J_URI to use the "
                    "managed database."
                ) from None
        self._has_gds = True

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the driver's errors into ours."""
        uri = self.connection.uri
        try:
            yield
        except exceptions.AuthError as error:
            raise DatabaseError(
                f"Neo4j at {uri} refused the user {self.connection.username}. "
                "Check NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from error
        except (exceptions.ServiceUnavailable, exceptions.SessionExpired) as error:
            raise DatabaseError(
                f"Neo4j at {uri} does not answer. Start it (the managed one: "
                f"cotgraph server start), or check NEO4J_URI.{self._full_disk()}"
            ) from error
        except exceptions.ConfigurationError as error:
            raise DatabaseError(f"{uri} is no Neo4j address. Use bolt://HOST:PORT.") from error
        except exceptions.Neo4jError as error:
            disk = "" if isinstance(error, exceptions.ClientError) else self._full_disk()
            raise DatabaseError(f"Neo4j at {uri} failed: {error.message}{disk}") from error
        except exceptions.DriverError as error:
            raise DatabaseError(f"Neo4j at {uri} cannot be used: {error}") from error

    def _full_disk(self) -> str:
        """A server that cannot write is broken until it is started again, so it is stopped."""
        try:
            self.require_space(0, 0)
        except DatabaseError as error:
            self.lost = True
            server.kill()
            return f"\n{error}"
        return ""

    def _stored_format(self) -> int:
        try:
            formats = [row["format"] for row in self.read("format")]
        except ValueError as error:  # The driver's word for a bad port or host name.
            raise DatabaseError(f"{self.connection.uri} cannot be reached: {error}") from error
        if formats and formats[0] > FORMAT:
            raise DatabaseError(
                f"The store at {self.connection.uri} has format {formats[0]}, and this cotgraph "
                f"reads up to format {FORMAT}. Upgrade cotgraph."
            )
        return int(formats[0]) if formats else 0

    def _prepare(self) -> None:
        with self._migrating:
            if self._format == FORMAT:
                return
            stored = self._format
            if stored:
                self.require_space(0, 0)
                note(f"Bringing the store from format {stored} to {FORMAT} (once).")
            self._format = FORMAT  # The migration's own writes come here too.
            try:
                with self.session() as session:
                    migrate(session, stored, lambda: self._complete(self))
            except BaseException:
                self._format = stored
                raise
