"""The server as a process: starting it detached, knowing it again, and ending it."""

import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil

from cotgraph.errors import DatabaseError
from cotgraph.server import java, launch
from cotgraph.server.folder import ServerFolder

_STOP_SECONDS = 60


def spawn(folder: ServerFolder, command: list[str]) -> psutil.Process:
    """Run the server out of reach of this terminal's signals, and with none of our pipes."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    folder.log.parent.mkdir(exist_ok=True)
    with folder.log.open("wb") as log:
        child = subprocess.Popen(
            command,
            cwd=folder.path,
            env=java.environment(),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            creationflags=flags,
        )
    server = psutil.Process(child.pid)
    # Under a long-lived parent such as a notebook, a server that ends would stay as a zombie.
    threading.Thread(target=child.wait, daemon=True).start()
    return server


def identify(folder: ServerFolder, pid: int) -> psutil.Process | None:
    """The process with this id, if it is this folder's server and no other program."""
    signature = launch.signature(folder)
    with suppress(psutil.Error):
        candidate = psutil.Process(pid)
        if candidate.cmdline()[-len(signature) :] == signature:
            return candidate
    return None


def search(folder: ServerFolder) -> list[psutil.Process]:
    """Every process that serves this folder, whether or not a record names it."""
    return [server for pid in psutil.pids() if (server := identify(folder, pid))]


def alive(server: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return server.is_running() and server.status() != psutil.STATUS_ZOMBIE
    return False


def listens(server: psutil.Process, port: int) -> bool:
    with suppress(psutil.Error):
        sockets = server.net_connections("tcp")
        return any(one.status == psutil.CONN_LISTEN and one.laddr[1] == port for one in sockets)
    return False


def end(server: psutil.Process, *, ask: bool = True) -> None:
    """Ask the server to stop, and kill it if it will not. Neither loses a committed write."""
    for send in (server.terminate, server.kill) if ask else (server.kill,):
        try:
            send()
        except psutil.NoSuchProcess:
            return
        except psutil.AccessDenied:
            break
        if _ends_in_time(server):
            return
    raise DatabaseError(
        f"Cannot stop the database, process {server.pid}. End it as the user who started it."
    )


def _ends_in_time(server: psutil.Process) -> bool:
    deadline = time.monotonic() + _STOP_SECONDS
    while alive(server) and time.monotonic() < deadline:
        time.sleep(0.05)
    return not alive(server)
