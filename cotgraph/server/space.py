"""The disk of the managed database. Neo4j cannot go on once a write to it has failed.

Neo4j takes the room for each file of its transaction log before it writes there, so no other
program can take that away. Beyond it, cotgraph's own writes leave a reserve free.
"""

import shutil
from pathlib import Path

from cotgraph.errors import DatabaseError
from cotgraph.server.folder import ServerFolder

LOG_FILE_MB = 64

_TO_START = 48_000_000
"""For a recovery and its checkpoint. Graphs can still be read and exported with so little."""
RESERVE = 2 * LOG_FILE_MB * 2**20 + _TO_START
"""For the next log file of both databases: the graphs' and the accounts'."""


def require_space(needed: int, home: Path | None = None) -> None:
    """Refuse a write of `needed` bytes that would reach into the reserve."""
    require_free(ServerFolder.under(home).path, needed + RESERVE)


def require_space_to_start(folder: ServerFolder) -> None:
    require_free(folder.path, RESERVE if folder.is_new else _TO_START)


def require_free(path: Path, needed: int) -> None:
    free = shutil.disk_usage(path).free
    if free < needed:
        raise DatabaseError(
            f"The disk of {path} is too full: it has {free / 1e6:,.0f} MB free, and this needs "
            f"about {needed / 1e6:,.0f} MB. Free some space, or move COTGRAPH_HOME. "
            "The stored graphs are kept."
        )
