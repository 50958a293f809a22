"""How much memory the server may take."""

import os
from dataclasses import dataclass
from pathlib import Path

import psutil

from cotgraph.errors import DatabaseError

_LEAST_MB = 1024
_MOST_MB = 4096
_JVM_ITSELF_MB = 512
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@dataclass(frozen=True)
class Memory:
    """Upper bounds. The server grows toward them only as it needs to."""

    heap_mb: int
    page_cache_mb: int


def plan() -> Memory:
    """Share out COTGRAPH_SERVER_GB, or else a third of the machine, but from 1 to 4 GB."""
    total = _chosen_mb() or min(max(_machine_mb() // 3, _LEAST_MB), _MOST_MB)
    shared = total - _JVM_ITSELF_MB
    return Memory(heap_mb=shared * 3 // 4, page_cache_mb=shared // 4)


def _chosen_mb() -> int | None:
    if not (text := os.environ.get("COTGRAPH_SERVER_GB")):
        return None
    try:
        chosen = int(float(text) * 1024)
    except (ValueError, OverflowError):
        chosen = 0
    if chosen < _LEAST_MB:
        raise DatabaseError(f"COTGRAPH_SERVER_GB must be a number of at least 1, not {text!r}.")
    return chosen


def _machine_mb() -> int:
    limits = [psutil.virtual_memory().total]
    for path in map(Path, _CONTAINER_LIMITS):
        if os.access(path, os.R_OK) and (text := path.read_text().strip()).isdigit():
            limits.append(int(text))
    return min(limits) // 2**20
