"""Starting, finding and stopping the managed database."""

import shutil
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
from cotgraph.server import jars, java, launch, password, ports, process, readiness, space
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


def recover(new_home: Path, home: Path | None = None) -> bool:
    """Copy a store that does not start, and have Neo4j salvage the copy. The store is only read.

    False if Neo4j could not read the transaction log at all, so that the copy is without it.
    """
    source = ServerFolder.under(home)
    copy = ServerFolder.under(new_home)
    if source.is_new:
        raise DatabaseError(f"There is no database in {source.path}. Check COTGRAPH_HOME.")
    if copy.data.exists() or copy.path.is_relative_to(source.path):
        raise DatabaseError(f"{new_home} holds a database, or lies in one. Name a new folder.")
    with _managing(source):
        if process.search(source):
            raise DatabaseError("The database is running. First run: cotgraph server stop")
        try:
            _salvage(source, copy, leave_out=None)
        except DatabaseError:
            _salvage(source, copy, leave_out=source.data / "transactions" / "neo4j")
            return False
    return True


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
    return ServerFolder.under(home).is_new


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


def _salvage(source: ServerFolder, copy: ServerFolder, leave_out: Path | None) -> None:
    """Make `copy` from `source`, and start and stop it once. A copy that fails is deleted."""

    def left_out(parent: str, names: list[str]) -> list[str]:
        return [name for name in names if Path(parent, name) == leave_out]

    with _managing(copy):
        try:
            size = sum(path.stat().st_size for path in source.data.rglob("*"))
            space.require_free(copy.path, size + space.RESERVE)
            shutil.copytree(source.data, copy.data, ignore=left_out)
            if source.password_file.exists():
                shutil.copy(source.password_file, copy.password_file)
            _bring_up(copy, gds=False, salvage=True)
        except BaseException:
            _end_all(copy)
            shutil.rmtree(copy.data, ignore_errors=True)
            raise
        _end_all(copy)


def _bring_up(folder: ServerFolder, *, gds: bool, salvage: bool = False) -> Connection:
    try:
        record = _resume(folder) or _launch(folder, gds=gds, salvage=salvage)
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


def _launch(folder: ServerFolder, *, gds: bool, salvage: bool) -> Record:
    """Run a server until it listens, again if another program takes the port meanwhile."""
    # A server whose record or password is lost would still hold the store's lock.
    _end_all(folder)
    program = java.find()
    installation = jars.install()
    space.require_space_to_start(folder)
    password.prepare(folder)
    for _ in range(_PORT_ATTEMPTS):
        port = _next_port(folder)
        launch.configure(folder, installation, port, gds=gds, salvage=salvage)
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
