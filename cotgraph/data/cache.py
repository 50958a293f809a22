"""A disk cache that several processes can share, and whose damage costs only time."""

import hashlib
import json
import pickle
import shutil
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar, cast

from cotgraph.data.files import write_file
from cotgraph.data.settings import cache_folder
from cotgraph.errors import InputError
from cotgraph.progress import note

T = TypeVar("T")

_KEYS_A_QUERY = 500
_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}


def digest(*parts: object) -> bytes:
    """A cache key for any values that JSON can hold."""
    return hashlib.blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=20).digest()


def remembered(
    name: str,
    version: int,
    make: Callable[[], T],
    *,
    key: object = None,
    owner: str = "",
    revision: object = None,
) -> T:
    """What `make` gives, kept on disk for later commands.

    Args:
        name: What is kept, as a folder's name.
        version: Raise it whenever `make` would give another result from the same input.
        make: Makes the result.
        key: Whatever else decides the result, as values that JSON can hold.
        owner: The stored graph or study that it comes from, with which it is forgotten.
        revision: The owner's state. Results of this name for its other states are deleted.
    """
    folder = _folder_of(owner) / name
    state = digest(version, revision).hex()
    path = folder / f"{state}-{digest(key).hex()}"
    # A result that is missing, damaged, or made of classes that are gone is made again.
    with suppress(OSError, pickle.UnpicklingError, AttributeError, ImportError):
        content = memoryview(path.read_bytes())
        if len(content) > 4 and zlib.crc32(content[4:]).to_bytes(4) == content[:4]:
            return cast(T, pickle.loads(content[4:]))
    result = make()
    pickled = pickle.dumps(result, pickle.HIGHEST_PROTOCOL)
    with suppress(OSError, InputError):  # A cache that cannot be written costs only time.
        _folder_of(owner).parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        folder.mkdir(parents=True, exist_ok=True)
        for other in folder.glob("*-*"):
            if not other.name.startswith(state):
                other.unlink(missing_ok=True)
        write_file(path, zlib.crc32(pickled).to_bytes(4) + pickled, replace=True)
    return result


def forget(owner: str) -> None:
    """Delete all that is remembered of a graph or a study, which may quote its rollouts."""
    shutil.rmtree(_folder_of(owner), ignore_errors=True)


def _folder_of(owner: str) -> Path:
    return cache_folder() / "results" / digest(owner).hex()[:16]


class Cache:
    """Bytes by key, in one SQLite file for each kind of content and each `scope`."""

    def __init__(self, kind: str, *scope: object) -> None:
        self.path = cache_folder() / kind / f"{digest(*scope).hex()[:16]}.sqlite"

    def get(self, key: bytes) -> bytes | None:
        return next(self.get_many([key]))

    def put(self, key: bytes, value: bytes) -> None:
        self.put_many([(key, value)])

    def get_many(self, keys: Sequence[bytes]) -> Iterator[bytes | None]:
        """The value of each key in turn, or None where it is missing or damaged."""
        for first in range(0, len(keys), _KEYS_A_QUERY):
            batch = keys[first : first + _KEYS_A_QUERY]
            found = self._lookup(batch)
            yield from (found.get(key) for key in batch)

    def put_many(self, items: Iterable[tuple[bytes, bytes]]) -> None:
        rows = [(key, value, zlib.crc32(key + value)) for key, value in items]
        self._use(lambda db: db.executemany("INSERT OR REPLACE INTO item VALUES (?, ?, ?)", rows))

    def _lookup(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        query = (
            "SELECT CAST(key AS BLOB), CAST(value AS BLOB), checksum FROM item "
            f"WHERE key IN ({','.join('?' * len(keys))}) AND value NOTNULL"
        )
        rows = self._use(lambda db: db.execute(query, keys).fetchall())
        return {key: value for key, value, checksum in rows if zlib.crc32(key + value) == checksum}

    def _use(self, action: Callable[[sqlite3.Connection], T]) -> T:
        try:
            return self._transact(action)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in _DAMAGE:
                raise InputError(
                    f"The cache {self.path} cannot be used ({error}). "
                    "Delete it, or set COTGRAPH_CACHE to another folder."
                ) from error
            note(f"The cache {self.path} is damaged, and starts again empty.")
            self.path.unlink(missing_ok=True)
            return self._transact(action)

    def _transact(self, action: Callable[[sqlite3.Connection], T]) -> T:
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with closing(sqlite3.connect(self.path, timeout=120)) as db, db:
            db.execute(
                "CREATE TABLE IF NOT EXISTS item (key BLOB PRIMARY KEY, value BLOB, checksum INT)"
            )
            return action(db)
