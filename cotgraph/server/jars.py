"""The jars of Neo4j and OpenGDS: downloaded once, and checked before every start."""

import hashlib
import os
import shutil
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cotgraph import progress
from cotgraph.data import settings
from cotgraph.errors import DatabaseError
from cotgraph.server.addresses import without_credentials
from cotgraph.server.files import locked
from cotgraph.text import counted

if TYPE_CHECKING:
    import requests

_LIST = Path(__file__).with_name("jars.txt")
_PARALLEL_DOWNLOADS = 8
_ATTEMPTS = 3


@dataclass(frozen=True)
class Jar:
    sha256: str
    group: str
    artifact: str
    version: str
    classifier: str = ""

    @property
    def name(self) -> str:
        parts = (self.group, self.artifact, self.version, self.classifier)
        return "-".join(filter(None, parts)) + ".jar"

    @property
    def place(self) -> Path:
        """Its path in an installation. Neo4j looks for procedures only in `plugins`."""
        return Path("plugins" if self.group == "org.neo4j.gds" else "lib", self.name)

    @property
    def url(self) -> str:
        from jgo.constants import MAVEN_CENTRAL_URL

        root = os.environ.get("COTGRAPH_MAVEN_URL", "").rstrip("/") or MAVEN_CENTRAL_URL
        file = self.name.removeprefix(f"{self.group}-")
        return "/".join([root, *self.group.split("."), self.artifact, self.version, file])

    def matches(self, path: Path) -> bool:
        try:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256
        except FileNotFoundError:
            return False


def listed() -> list[Jar]:
    lines = _LIST.read_text("utf-8").splitlines()
    pairs = (line.split() for line in lines if not line.startswith("#"))
    return [Jar(sha256, *coordinates.split(":")) for sha256, coordinates in pairs]


def installation() -> Path:
    """The jars' folder. Each list has its own, so that two releases can share one cache."""
    digest = hashlib.sha256("".join(jar.sha256 for jar in listed()).encode()).hexdigest()
    return settings.cache_folder() / "server" / f"neo4j-{digest[:12]}"


def install() -> Path:
    """Download every jar that is missing or damaged, and return their folder."""
    folder = installation()
    with locked(folder.with_suffix(".lock"), "downloading Neo4j"):
        if wanted := [jar for jar in listed() if not jar.matches(folder / jar.place)]:
            files = counted(len(wanted), "file")
            progress.note(f"Downloading Neo4j and GDS ({files}, GPL-3.0) into {folder}.")
            _download_all(wanted, folder)
    return folder


def _download_all(wanted: list[Jar], folder: Path) -> None:
    import requests

    unchecked = folder / "unchecked"
    unchecked.mkdir(parents=True, exist_ok=True)
    # One session for all, since a new connection costs more than most jars do.
    session = requests.Session()
    pool = ThreadPoolExecutor(_PARALLEL_DOWNLOADS)
    try:
        with progress.stage("Downloading Neo4j", len(wanted)) as advance:
            downloads = [pool.submit(_download, jar, session, unchecked) for jar in wanted]
            for download in as_completed(downloads):
                download.result()
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)
        session.close()
        shutil.rmtree(unchecked, ignore_errors=True)


def _download(jar: Jar, session: "requests.Session", unchecked: Path) -> None:
    """Put one jar in its place, but only if it has the listed sum."""
    folder = unchecked.parent
    fetched = unchecked / jar.name
    (folder / jar.place).parent.mkdir(exist_ok=True)
    for _ in range(_ATTEMPTS):
        try:
            response = session.get(jar.url, timeout=30)
            response.raise_for_status()
            fetched.write_bytes(response.content)
        except OSError as error:
            cause = _first_cause(error)
            continue
        if jar.matches(fetched):
            fetched.replace(folder / jar.place)
            return
        cause = "what came does not have the listed SHA-256 sum"
    raise DatabaseError(
        f"Cannot download {jar.name} into {folder}: {cause}.\n"
        "Check the network and run the command again; finished files are kept. "
        "COTGRAPH_MAVEN_URL names a Maven mirror, and NEO4J_URI a server of your own."
    )


def _first_cause(error: BaseException) -> str:
    while earlier := error.__cause__ or error.__context__:
        error = earlier
    return without_credentials(" ".join(str(error).split()).rstrip(".")) or type(error).__name__
