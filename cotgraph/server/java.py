"""A Java that Neo4j runs on: the machine's own, or else one from conda-forge."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from cotgraph import progress
from cotgraph.data import settings
from cotgraph.errors import DatabaseError
from cotgraph.server.addresses import without_credentials
from cotgraph.server.files import locked

SUPPORTED = (17, 21)

# Options meant for other programs could open a debugger's port, or undo the memory limit.
_WITHHELD = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "CLASSPATH", "NEO4J_")


def find() -> Path:
    """The `java` program of a supported version. One is installed if the machine has none."""
    return on_machine() or _from_conda_forge()


def on_machine() -> Path | None:
    java_home = os.environ.get("JAVA_HOME")
    return _first_supported([str(Path(java_home, "bin")), None] if java_home else [None])


def environment() -> dict[str, str]:
    """The environment in which to run Java."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_WITHHELD)}
    if sys.platform == "linux":
        # In the C locale Java cannot open a path with letters outside ASCII.
        kept["LC_ALL"] = "C.UTF-8"
    return kept


def _first_supported(search_paths: list[str | None]) -> Path | None:
    programs = (shutil.which("java", path=path) for path in search_paths)
    usable = (program for program in programs if program and _version(program) in SUPPORTED)
    return next((Path(program).absolute() for program in usable), None)


def _version(program: str) -> int | None:
    try:
        reply = _run([program, "-Xmx32m", "-version"], environment(), timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(r'version "(\d+)', reply.stdout)
    return int(found[1]) if found and reply.returncode == 0 else None


def _from_conda_forge() -> Path:
    folder = settings.cache_folder() / "server" / f"java-{SUPPORTED[-1]}"
    programs = [folder / "env" / part / "lib" / "jvm" / "bin" for part in ("", "Library")]
    search_path = os.pathsep.join(map(str, programs))
    finished = folder / "finished"
    with locked(folder.with_suffix(".lock"), "installing Java"):
        if finished.exists() and (java := _first_supported([search_path])):
            return java
        shutil.rmtree(folder, ignore_errors=True)
        _install(folder)
        if not (java := _first_supported([search_path])):
            raise _cannot_install(folder, "it does not run on this machine")
        finished.touch()
        return java


def _install(folder: Path) -> None:
    progress.note(f"Found no Java 17 or 21. Installing OpenJDK from conda-forge into {folder}.")
    # The installer brings an event loop and native threads. In a process of its own it cannot
    # clash with a notebook's loop, and Ctrl-C ends it.
    script = Path(__file__).with_name("conda_forge.py")
    command = [sys.executable, "-P", str(script), f"openjdk={SUPPORTED[-1]}", str(folder)]
    with progress.stage("Installing Java"):
        reply = _run(command, dict(os.environ), timeout=None)
    if reply.returncode:
        lines = reply.stdout.strip().splitlines()
        raise _cannot_install(folder, lines[-1] if lines else f"exit status {reply.returncode}")


def _run(
    command: list[str], variables: dict[str, str], timeout: float | None
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        timeout=timeout,
    )


def _cannot_install(folder: Path, cause: str) -> DatabaseError:
    return DatabaseError(
        f"Cannot install Java from conda-forge into {folder}: "
        f"{without_credentials(cause).rstrip('.')}.\n"
        "Check the network and run the command again, or install Java 17 or 21 and set JAVA_HOME."
    )
