"""The managed database: a private Neo4j with GDS that is installed and started on demand."""

from cotgraph.server.lifecycle import (
    Status,
    is_new,
    kill,
    ran_out_of_memory,
    recover,
    running,
    start,
    start_in_background,
    status,
    stop,
)
from cotgraph.server.space import require_space

__all__ = [
    "Status",
    "is_new",
    "kill",
    "ran_out_of_memory",
    "recover",
    "require_space",
    "running",
    "start",
    "start_in_background",
    "status",
    "stop",
]
