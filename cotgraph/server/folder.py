"""Where one home's database keeps its files, and the record of its last start."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from cotgraph.data import settings
from cotgraph.server.files import write_private

ADDRESS = "127.0.0.1"

Phase: TypeAlias = Literal["starting", "running", "stopping"]


@dataclass(frozen=True, kw_only=True)
class Record:
    """The last start. The process may be gone, and its id may be another program's by now."""

    pid: int
    port: int
    phase: Phase

    @property
    def uri(self) -> str:
        return f"bolt://{ADDRESS}:{self.port}"


@dataclass(frozen=True)
class ServerFolder:
    """Neo4j's own home. Nothing in it refers to its place, so it can be copied and moved."""

    path: Path

    @classmethod
    def under(cls, home: Path | None) -> "ServerFolder":
        return cls(Path(home or settings.home_folder()).expanduser().resolve() / "neo4j")

    @property
    def data(self) -> Path:
        return self.path / "data"

    @property
    def is_new(self) -> bool:
        """Whether the server has never run, and so holds no graph."""
        return not (self.data / "databases").exists()

    @property
    def conf(self) -> Path:
        return self.path / "conf"

    @property
    def plugins(self) -> Path:
        return self.path / "plugins"

    @property
    def log(self) -> Path:
        """All that the server printed since its last start."""
        return self.path / "logs" / "console.log"

    @property
    def debug_log(self) -> Path:
        """Neo4j's own log, of all starts. Only it says why a store could not be opened."""
        return self.path / "logs" / "debug.log"

    @property
    def password_file(self) -> Path:
        return self.path / "password"

    @property
    def lock(self) -> Path:
        return self.path / "server.lock"

    def make_private(self) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        self.path.chmod(0o700)

    def read_record(self) -> Record | None:
        """The record, unless it is missing or damaged."""
        try:
            fields = json.loads((self.path / "server.json").read_bytes())
            record = Record(pid=int(fields["pid"]), port=int(fields["port"]), phase=fields["phase"])
        except (FileNotFoundError, NotADirectoryError, ValueError, TypeError, KeyError):
            return None
        in_range = 0 < record.pid < 2**31 and 0 < record.port < 2**16
        return record if in_range and record.phase in get_args(Phase) else None

    def write_record(self, record: Record) -> None:
        write_private(self.path / "server.json", json.dumps(asdict(record)))
