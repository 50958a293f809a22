"""A JSON Lines file that grows as replies arrive, and survives a kill at any moment."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from filelock import FileLock, Timeout

from cotgraph.data.cache import digest
from cotgraph.data.settings import cache_folder
from cotgraph.errors import InputError
from cotgraph.progress import note

Row: TypeAlias = dict[str, Any]


class Journal:
    """The rows of a file. Reading changes nothing, so a file that is not ours stays as it is."""

    def __init__(self, path: Path, first_field: str) -> None:
        self.path = path
        self._opening = f'{{"{first_field}": '.encode()
        self._torn = b""

    def rows(self) -> Iterator[Row]:
        """Each whole row. A half-written last line is left out, and `mend` removes it."""
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                if isinstance(row := _parsed(line), dict):
                    yield row
                elif self._is_torn(line):
                    self._torn = line
                elif line.strip():
                    raise InputError(
                        f"{self.path}, line {number}, is no JSON object. "
                        "Mend or remove that line, or give another --out."
                    )

    def mend(self) -> None:
        """Make the file ready to grow. Call it before paying, as it fails where writing would."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab+") as file:
            size = file.tell() - len(self._torn)
            if self._torn:
                file.truncate(size)
                self._torn = b""
                note(f"Removed the half-written last line of {self.path}.")
            file.seek(max(size - 1, 0))
            if file.read(1) not in (b"", b"\n"):
                file.write(b"\n")

    def append(self, row: Row) -> None:
        _write(self.path, "ab", [row])

    def rewrite(self, rows: Iterable[Row]) -> None:
        """Replace all rows at once, or not at all."""
        target = self.path.resolve()
        draft = target.with_name(f".{target.name}.draft")
        _write(draft, "wb", rows)
        draft.chmod(target.stat().st_mode)
        draft.replace(target)

    def _is_torn(self, line: bytes) -> bool:
        ours = line.startswith(self._opening) or self._opening.startswith(line)
        return ours and not line.endswith(b"\n")


@contextmanager
def open_journal(path: Path, first_field: str) -> Iterator[Journal]:
    """The journal at `path`, whose rows begin with `first_field`, for this process alone."""
    if path.suffix.lower() not in (".jsonl", ".ndjson"):
        raise InputError(f"{path} would hold JSON Lines. Give --out a name that ends in .jsonl.")
    lock = FileLock(cache_folder() / "locks" / f"{digest(str(path.resolve())).hex()}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another run is writing {path}. Wait for it, or give another --out."
        ) from None
    try:
        yield Journal(path, first_field)
    finally:
        lock.release()


def _parsed(line: bytes) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _write(path: Path, mode: str, rows: Iterable[Row]) -> None:
    with path.open(mode) as file:
        for row in rows:
            # Half of a surrogate pair has no UTF-8 form, but its escape is valid JSON.
            file.write(f"{json.dumps(row, ensure_ascii=False)}\n".encode(errors="backslashreplace"))
        file.flush()
        os.fsync(file.fileno())
