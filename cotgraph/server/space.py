"""The disk of the managed database. Neo4j cannot go on once a write to it has failed."""

import shutil
from pathlib import Path

from cotgraph.errors import DatabaseError
from cotgraph.server.folder import ServerFolder

_RESERVE = 48_000_000
"""For the transaction log and a checkpoint."""


def require_space(needed: int, home: Path | None = None) -> None:
    folder = ServerFolder.under(home).path
    if (free := shutil.disk_usage(folder).free) < needed + _RESERVE:
        raise DatabaseError(
            f"The disk of {folder} is too full: it has {free / 1e6:,.0f} MB free, and this needs "
            f"about {(needed + _RESERVE) / 1e6:,.0f} MB. Free some space, or move COTGRAPH_HOME. "
            "The stored graphs are kept."
        )
