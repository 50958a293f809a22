"""The file that paid replies go to: JSON Lines, which survive a kill at any moment."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

from filelock import FileLock, Timeout

from cotgraph.data.cache import digest
from cotgraph.data.settings import cache_folder
from cotgraph.errors import InputError
from cotgraph.interface import option
from cotgraph.progress import note

Row: TypeAlias = dict[str, Any]


class OutputFile:
    """Rows that begin with `first_field`. Reading changes nothing, so another file is unharmed."""

    def __init__(self, path: Path, first_field: str) -> None:
        self.path = path
        self._opening = f'{{"{first_field}": '.encode()
        self._half_line = b""

    def rows(self) -> Iterator[Row]:
        """Each whole row. A half-written last line is left out, and `prepare` removes it."""
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                row = None
                with suppress(ValueError, RecursionError):
                    row = json.loads(line)
                ours = line.startswith(self._opening) or self._opening.startswith(line)
                if isinstance(row, dict):
                    yield row
                elif ours and not line.endswith(b"\n"):
                    self._half_line = line
                elif line.strip():
                    raise self.refusal(f"has no JSON object in line {number}. Mend that line")

    def refusal(self, reason: str) -> InputError:
        """The error for a file that this run may not add to."""
        return InputError(f"{self.path} {reason}, or give {option('out')} another file.")

    def require_same(self, found: Mapping[str, object], wanted: Mapping[str, object]) -> None:
        """Refuse to add to rows that were made with other settings."""
        for name in {**found, **wanted}:
            if found.get(name) != wanted.get(name):
                old = found.get(name, "unset")
                new = wanted.get(name, "none")
                raise self.refusal(f"was made with {name} {old}, not {new}. Repeat the settings")

    def prepare(self) -> None:
        """Make the file ready to grow. Call it before paying, as it fails where writing would."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab+") as file:
            size = file.tell() - len(self._half_line)
            if self._half_line:
                file.truncate(size)
                self._half_line = b""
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


@contextmanager
def open_output(path: Path, first_field: str) -> Iterator[OutputFile]:
    """The file at `path`, for this process alone."""
    if path.suffix.lower() not in (".jsonl", ".ndjson"):
        raise InputError(f"{path} would hold JSON Lines. End {option('out')} in .jsonl.")
    file = OutputFile(path, first_field)
    lock = FileLock(cache_folder() / "locks" / f"{digest(str(path.resolve())).hex()}.lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        raise file.refusal("is in use. Another run is writing it: wait for that") from None
    with held:
        yield file


def _write(path: Path, mode: str, rows: Iterable[Row]) -> None:
    with path.open(mode) as file:
        for row in rows:
            # Half of a surrogate pair has no UTF-8 form, but its escape is valid JSON.
            file.write(f"{json.dumps(row, ensure_ascii=False)}\n".encode(errors="backslashreplace"))
        file.flush()
        os.fsync(file.fileno())
