"""Choosing the server's port."""

import socket

from cotgraph.server.folder import ADDRESS


def choose(preferred: int | None) -> int:
    """The preferred port if it is free, so that other clients' settings hold; else any free one."""
    return preferred if preferred and is_free(preferred) else _bind(0)


def is_free(port: int) -> bool:
    try:
        _bind(port)
    except OSError:
        return False
    return True


def _bind(port: int) -> int:
    with socket.create_server((ADDRESS, port)) as listener:
        return int(listener.getsockname()[1])
