"""The end of the transaction log, which a write to a full disk can leave torn.

Neo4j recovers from a log that merely stops short. But it reads garbage as records of any size, and
runs out of memory. The layout is that of Neo4j 5.26: a transaction ends in its checksum.
"""

import os
import re
import time

import google_crc32c

from cotgraph.server.folder import ServerFolder

_HEADER = 128
_COMMIT = re.compile(rb"(?=\x14\x05(?P<id>.{5}\0{3}).{5}[\x01-\x03]\0\0(?P<sum>.{4}))", re.DOTALL)


def set_aside(folder: ServerFolder) -> bool:
    """Move what follows the last whole transaction to a file of its own. False if nothing does."""
    logs = (folder.data / "transactions" / "neo4j").glob("neostore.transaction.db.*")
    if not (last := max(logs, key=lambda path: int(path.suffix[1:]), default=None)):
        return False
    content, end, later = last.read_bytes(), _HEADER, set[bytes]()
    for commit in _COMMIT.finditer(content, _HEADER):
        if (
            google_crc32c.value(content[end : commit.start("sum")]).to_bytes(4, "little")
            == commit["sum"]
        ):
            end, later = commit.end("sum"), set()
        else:
            later.add(commit["id"])
    # The failed write may have reached its commit. With more than that, the damage is of another kind.
    if end >= len(content) or len(later) > 1:
        return False
    (folder.log.parent / f"unfinished-write-{time.time():.0f}.bin").write_bytes(content[end:])
    os.truncate(last, end)
    return True
