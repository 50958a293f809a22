"""Waiting for a server that is starting, and explaining a start that fails."""

import re
import time

import psutil

from cotgraph import progress
from cotgraph.data.settings import Connection
from cotgraph.errors import DatabaseError
from cotgraph.server import process
from cotgraph.server.folder import ServerFolder

# Recovery after a crash in a large write can take minutes on a slow disk.
_START_SECONDS = 600
_ANSWER_SECONDS = 60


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
                if not error.is_retryable() or time.monotonic() > deadline:
                    raise failure(folder, str(error).splitlines()[0]) from error
            time.sleep(0.1)


def wrong_password(folder: ServerFolder) -> DatabaseError:
    return DatabaseError(
        f"{folder.password_file} does not hold the database's password. Write the right one "
        "into it, or delete it to have a new one made; the graphs are kept."
    )


def failure(folder: ServerFolder, cause: str | None = None) -> DatabaseError:
    cause = (cause or _logged_cause(folder)).rstrip(".")
    return DatabaseError(
        f"The database in {folder.path} did not start: {cause}.\n"
        f"Its logs are in {folder.log.parent}. Mend the cause and run: cotgraph server start"
    )


def _logged_cause(folder: ServerFolder) -> str:
    text = folder.log.read_text("utf-8", errors="replace").strip() if folder.log.exists() else ""
    for pattern in (r"^Caused by: (.+)", r" ERROR +(.+)", r"^(?:Error|Exception)\b:? *(.+)"):
        if causes := re.findall(pattern, text, re.MULTILINE):
            return str(causes[-1]).strip()[:300]
    return "its process ended" + (f" after: {text.splitlines()[-1][:300]}" if text else "")
