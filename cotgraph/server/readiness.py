"""Waiting for a server that is starting, and explaining a start that fails."""

import re
import time
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from cotgraph import progress
from cotgraph.data.settings import Connection
from cotgraph.errors import DatabaseError
from cotgraph.server import process
from cotgraph.server.folder import ServerFolder

if TYPE_CHECKING:
    import neo4j

# Recovery after a crash in a large write can take minutes on a slow disk.
_START_SECONDS = 600
_ANSWER_SECONDS = 60
_WAY_BACK = (
    "If the store is damaged, this recovers a copy, and leaves the store as it is: "
    "cotgraph server recover NEW_FOLDER"
)


def wait_for_port(folder: ServerFolder, server: psutil.Process, port: int) -> bool:
    """Whether the server came to listen. Until it does, the port could be a stranger's."""
    deadline = time.monotonic() + _START_SECONDS
    with progress.stage("Starting the database"):
        while not process.listens(server, port):
            if not process.alive(server):
                return False
            if time.monotonic() > deadline:
                raise failure(folder, f"it opened no port in {_START_SECONDS} seconds")
            time.sleep(0.1)
    return True


def check_answer(folder: ServerFolder, connection: Connection, *, gds: bool) -> None:
    """Return once the server takes the password and runs a query."""
    import neo4j
    from neo4j.exceptions import AuthError, DriverError, Neo4jError

    auth = (connection.username, connection.password)
    query = "RETURN gds.version()" if gds else "RETURN 1"
    deadline = time.monotonic() + _ANSWER_SECONDS
    with neo4j.GraphDatabase.driver(connection.uri, auth=auth, telemetry_disabled=True) as driver:
        while True:
            try:
                with driver.session() as session:
                    session.run(query).consume()
                return
            except AuthError as error:
                raise wrong_password(folder) from error
            except (DriverError, Neo4jError) as error:
                if _store_failed(driver):
                    raise _unopened_store(folder) from error
                if not error.is_retryable() or time.monotonic() > deadline:
                    raise failure(folder, str(error).splitlines()[0]) from error
            time.sleep(0.1)


def wrong_password(folder: ServerFolder) -> DatabaseError:
    return DatabaseError(
        f"{folder.password_file} does not hold the database's password. Write the right one "
        "into it, or delete it to have a new one made; the graphs are kept."
    )


def failure(folder: ServerFolder, cause: str | None = None) -> DatabaseError:
    """The error for a start that failed. With no `cause`, the server's last words give it."""
    cause = cause or _logged_cause(folder.log)
    mend = "Mend the cause and run: cotgraph server start"
    if "OutOfMemoryError" in cause and not folder.is_new:
        cause = "it ran out of memory, as it does on a damaged transaction log"
        mend = f"Raise COTGRAPH_SERVER_GB and start it again. {_WAY_BACK}"
    return _not_started(folder, cause, mend)


def _store_failed(driver: "neo4j.Driver") -> bool:
    """Whether the server runs, but has given up opening the graphs' store."""
    from neo4j.exceptions import DriverError, Neo4jError

    try:
        with driver.session(database="system") as session:
            return any(row["statusMessage"] for row in session.run("SHOW DATABASES"))
    except (DriverError, Neo4jError):
        return False


def _unopened_store(folder: ServerFolder) -> DatabaseError:
    cause = f"Neo4j cannot open its store ({_logged_cause(folder.debug_log)})"
    return _not_started(folder, cause, f"Mend the cause and start it again. {_WAY_BACK}")


def _not_started(folder: ServerFolder, cause: str, mend: str) -> DatabaseError:
    return DatabaseError(
        f"The database in {folder.path} did not start: {cause.rstrip('.')}.\n"
        f"Its logs are in {folder.log.parent}. {mend}"
    )


def _logged_cause(log: Path) -> str:
    text = log.read_text("utf-8", errors="replace").strip() if log.exists() else ""
    for pattern in (r"^Caused by: (.+)", r" ERROR +(.+)", r"^(?:Error|Exception)\b:? *(.+)"):
        if causes := re.findall(pattern, text, re.MULTILINE):
            return str(causes[-1]).strip()[:300]
    if not text:
        return "its process ended"
    return f"its process ended after: {text.splitlines()[-1][:300]}"
