"""Writing files and taking locks so that a command that is killed leaves nothing half done."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cotgraph import progress


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step with one that only the user can read. The caller holds a lock."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.new")
    draft.unlink(missing_ok=True)
    with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


@contextmanager
def locked(path: Path, work: str) -> Iterator[None]:
    """Keep other threads and processes out, and say so when one of them makes us wait."""
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        progress.note(f"Waiting for another command that is {work}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
