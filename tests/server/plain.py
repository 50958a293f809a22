"""A real Neo4j without GDS, to stand in for a user's own server."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cotgraph import server
from cotgraph.data.settings import Connection


@contextmanager
def plain_server(home: Path) -> Iterator[Connection]:
    """Run one under an unused folder: `with plain_server(tmp_path) as connection: ...`."""
    try:
        yield server.start(home, gds=False)
    finally:
        server.stop(home)
