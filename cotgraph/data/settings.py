"""Folders, limits, and the choices that shape a graph."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias, get_args

import platformdirs

from cotgraph.errors import InputError
from cotgraph.interface import option

MAX_ROLLOUT_CHARACTERS = 1_000_000
MAX_ROLLOUTS = 100_000
MAX_STEPS = 5_000_000
MAX_FILE_BYTES = 4_000_000_000
QUERY_SECONDS = 30.0
QUERY_ROWS = 10_000
TAG_THRESHOLD = 0.65

COUNTS = ("rollouts", "unanswered", "truncated", "steps", "clusters", "themes", "strategies")
"""What the store counts for each graph."""

DEFAULT_EMBEDDER = "sentence-transformers/paraphrase-mpnet-base-v2"
LOCAL_JUDGES = ("local", "none")
LOCAL_JUDGE_MODEL = "cross-encoder/nli-deberta-v3-xsmall"

PathLike: TypeAlias = str | os.PathLike[str]
Split: TypeAlias = Literal["chunks", "sentences"]


def home_folder() -> Path:
    """Where the managed database keeps its graphs."""
    return _folder("COTGRAPH_HOME", platformdirs.user_data_path("cotgraph"))


def cache_folder() -> Path:
    """Where downloads, embeddings and model replies lie. All of it can be deleted."""
    return _folder("COTGRAPH_CACHE", platformdirs.user_cache_path("cotgraph"))


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().resolve()


def require(name: str, value: object, holds: bool, bound: str) -> None:
    """Refuse the value of an option, unless it is within its bound."""
    if not holds:
        raise InputError(f"{option(name)} must be {bound}, not {value!r}.")


@dataclass(frozen=True, kw_only=True)
class BuildSettings:
    """How rollouts become a graph. A graph stores the settings that built it."""

    split: Split = "chunks"
    embedder: str = DEFAULT_EMBEDDER
    embedder_key_env: str | None = None
    exact: bool | None = None
    """Embed every text. None leaves that to the graph's size, and a stored graph says which held."""
    threshold: float = 0.75
    conflict_check: bool = True
    memory_gb: float = 2.0
    judge: str = "local"
    judge_threshold: float = 0.75
    judge_limit: int = 3000
    themes: int = 12
    min_span: int = 2

    def __post_init__(self) -> None:
        require("split", self.split, self.split in get_args(Split), "chunks or sentences")
        for name in ("threshold", "judge_threshold"):
            value = getattr(self, name)
            require(name, value, 0 < value <= 1, "above 0 and at most 1")
        require("themes", self.themes, self.themes >= 1, "at least 1")
        require("min_span", self.min_span, self.min_span >= 1, "at least 1")
        # Settings are stored and shown, so a key given by mistake must not get into them.
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.embedder_key_env or "_"):
            raise InputError(
                f"{option('embedder_key_env')} takes the name of a variable, such as MY_KEY."
            )
        require("judge_limit", self.judge_limit, self.judge_limit >= 0, "at least 0")
        require("memory_gb", self.memory_gb, 0 < self.memory_gb < float("inf"), "above 0")

    @property
    def embeds_remotely(self) -> bool:
        return self.embedder.lower().startswith(("http://", "https://"))


@dataclass(frozen=True, kw_only=True)
class Connection:
    """How to reach a Neo4j server."""

    uri: str
    username: str = "neo4j"
    password: str = ""
    database: str | None = None

    def __post_init__(self) -> None:
        if "@" in self.uri:  # It would show in every message that names the address.
            raise InputError(
                "NEO4J_URI cannot hold a password: use NEO4J_USERNAME and NEO4J_PASSWORD."
            )

    def __repr__(self) -> str:
        return f"Connection({self.username} at {self.uri})"


def own_server() -> Connection | None:
    """The user's own server, if `NEO4J_URI` names one."""
    if not (uri := os.environ.get("NEO4J_URI")):
        return None
    return Connection(
        uri=uri,
        username=os.environ.get("NEO4J_USERNAME") or "neo4j",
        password=os.environ.get("NEO4J_PASSWORD", ""),
        database=os.environ.get("NEO4J_DATABASE") or None,
    )
