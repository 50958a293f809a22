"""Starting, finding and stopping the managed database."""

import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from cotgraph import progress
from cotgraph.data.settings import Connection
from cotgraph.errors import DatabaseError
from cotgraph.server import jars, java, launch, password, ports, process, readiness, space, torn_log
from cotgraph.server.files import locked
from cotgraph.server.folder import Phase, Record, ServerFolder

_PORT_ATTEMPTS = 3


@dataclass(frozen=True, kw_only=True)
class Status:
    """What can be said of the managed database without its password."""

    state: Phase | Literal["stopped"]
    uri: str | None
    username: str
    password_file: Path | None
    pid: int | None
    folder: Path


def start(home: Path | None = None, *, gds: bool = True) -> Connection:
    """The connection to this home's server, which is installed and started if need be.

    It returns once the server answers, with GDS unless `gds` is false. The server outlives the
    caller. Any number of threads and processes may call this at once: all get the same server.
    """
    if connection := running(home):
        return connection
    folder = ServerFolder.under(home)
    with _managing(folder):
        return running(home) or _bring_up(folder, gds=gds)


def running(home: Path | None = None) -> Connection | None:
    """The connection to this home's server if it is up. This starts and writes nothing."""
    folder = ServerFolder.under(home)
    with _explaining(folder):
        record = folder.read_record()
        if record and record.phase == "running" and process.identify(folder, record.pid):
            return _connection(folder, record)
    return None


def stop(home: Path | None = None) -> bool:
    """Stop this home's server and wait for its end. False if there was none."""
    folder = ServerFolder.under(home)
    if not folder.path.is_dir():
        return _end_all(folder)
    with _managing(folder):
        if record := folder.read_record():
            # From here on other commands wait for the lock, rather than use a dying server.
            with suppress(OSError):  # A full disk must not keep the server running.
                folder.write_record(replace(record, phase="stopping"))
        return _end_all(folder)


def kill(home: Path | None = None) -> None:
    """End a server that no longer listens to a stop. The next start recovers every committed write."""
    folder = ServerFolder.under(home)
    record = folder.read_record()
    if record and record.phase == "running" and (server := process.identify(folder, record.pid)):
        process.end(server, ask=False)


def start_in_background() -> None:
    """Have another process start the server. A command that needs it meanwhile waits for that."""
    command = [sys.executable, "-P", "-m", "cotgraph", "server", "start"]
    nowhere = subprocess.DEVNULL
    child = subprocess.Popen(
        command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
    )
    threading.Thread(target=child.wait, daemon=True).start()


def is_new(home: Path | None = None) -> bool:
    """Whether the server has never run, and so holds no graph."""
    return not (ServerFolder.under(home).data / "databases").exists()


def ran_out_of_memory(home: Path | None = None) -> bool:
    log = ServerFolder.under(home).log
    return log.exists() and b"OutOfMemoryError" in log.read_bytes()


def status(home: Path | None = None) -> Status:
    folder = ServerFolder.under(home)
    with _explaining(folder):
        record = folder.read_record()
        live = record if record and process.identify(folder, record.pid) else None
        return Status(
            state=live.phase if live else "stopped",
            uri=live.uri if live else None,
            username=password.USERNAME,
            password_file=folder.password_file if folder.password_file.exists() else None,
            pid=live.pid if live else None,
            folder=folder.path,
        )


def _bring_up(folder: ServerFolder, *, gds: bool) -> Connection:
    try:
        return _run(folder, gds=gds)
    except DatabaseError:
        space.require_space(0, folder.path.parent)
        if not torn_log.set_aside(folder):
            raise
    progress.note(
        "The database's last write was left unfinished, as on a full disk, and was set aside."
    )
    return _run(folder, gds=gds)


def _run(folder: ServerFolder, *, gds: bool) -> Connection:
    try:
        record = _resume(folder) or _launch(folder, gds=gds)
        if not (connection := _connection(folder, record)):
            raise readiness.wrong_password(folder)
        readiness.check_answer(folder, connection, gds=gds)
    except DatabaseError:
        _end_all(folder)
        raise
    folder.write_record(replace(record, phase="running"))
    return connection


def _resume(folder: ServerFolder) -> Record | None:
    """Wait for the server that an interrupted command was starting, if there is one."""
    record = folder.read_record()
    if not (record and record.phase == "starting" and password.read(folder)):
        return None
    server = process.identify(folder, record.pid)
    return record if server and readiness.wait_for_port(folder, server, record.port) else None


def _launch(folder: ServerFolder, *, gds: bool) -> Record:
    """Run a server until it listens, again if another program takes the port meanwhile."""
    # A server whose record or password is lost would still hold the store's lock.
    _end_all(folder)
    program, installation = java.find(), jars.install()
    password.prepare(folder)
    for _ in range(_PORT_ATTEMPTS):
        port = _next_port(folder)
        launch.configure(folder, installation, port, gds=gds)
        server = process.spawn(folder, launch.command(folder, program, installation))
        record = Record(pid=server.pid, port=port, phase="starting")
        folder.write_record(record)
        if readiness.wait_for_port(folder, server, port):
            return record
        if ports.is_free(port):
            break
    raise readiness.failure(folder)


def _next_port(folder: ServerFolder) -> int:
    last = folder.read_record()
    port = ports.choose(last.port if last else None)
    if last and port != last.port:
        progress.note(f"Another program has port {last.port}, so the database moves to {port}.")
    return port


def _connection(folder: ServerFolder, record: Record) -> Connection | None:
    if not (secret := password.read(folder)):
        return None
    return Connection(uri=record.uri, username=password.USERNAME, password=secret)


def _end_all(folder: ServerFolder) -> bool:
    servers = process.search(folder)
    for server in servers:
        process.end(server)
    return bool(servers)


@contextmanager
def _managing(folder: ServerFolder) -> Iterator[None]:
    with _explaining(folder):
        folder.make_private()
        with locked(folder.lock, "starting or stopping the database"):
            yield


@contextmanager
def _explaining(folder: ServerFolder) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DatabaseError(
            f"The database cannot use {error.filename or folder.path}: {error.strerror or error}. "
            "Set COTGRAPH_HOME and COTGRAPH_CACHE to folders with free space that you can write to."
        ) from error
