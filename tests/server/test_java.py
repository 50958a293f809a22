"""Finding Java, and what a user reads when it is missing or fails."""

import asyncio

import pytest

from cotgraph import server
from cotgraph.errors import DatabaseError
from cotgraph.server import java


def fake_java(folder, version, then=""):
    """A program that tells its version as Java does, and otherwise runs `then`."""
    program = folder / "bin" / "java"
    program.parent.mkdir(parents=True)
    reply = f"echo 'openjdk version \"{version}\"' >&2; exit"
    program.write_text(f'#!/bin/sh\ncase "$*" in *-version) {reply};; esac\n{then}\n')
    program.chmod(0o755)
    return program


@pytest.mark.parametrize(
    ("in_java_home", "on_path", "chosen"),
    [("21.0.4", "17.0.9", "a"), ("25", "17.0.9", "b"), ("1.8.0_402", "11.0.2", None)],
)
def test_the_first_supported_java_is_chosen(tmp_path, monkeypatch, in_java_home, on_path, chosen):
    programs = {
        "a": fake_java(tmp_path / "a", in_java_home),
        "b": fake_java(tmp_path / "b", on_path),
    }
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "a"))
    monkeypatch.setenv("PATH", str(tmp_path / "b" / "bin"))
    assert java.on_machine() == programs.get(chosen)


def test_options_meant_for_other_java_programs_are_withheld(monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Xmx1m")
    monkeypatch.setenv("NEO4J_PASSWORD", "hush")
    assert not {"JAVA_TOOL_OPTIONS", "NEO4J_PASSWORD"} & set(java.environment())


def test_with_no_java_and_no_download_the_mend_is_named(tmp_path, site, monkeypatch):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("COTGRAPH_CACHE", str(tmp_path))
    monkeypatch.setenv("COTGRAPH_CONDA_URL", f"{site.url}/nothing")

    async def in_a_notebook():
        java.find()

    with pytest.raises(DatabaseError, match=r"Cannot install Java.*nothing.*\n.*set JAVA_HOME"):
        asyncio.run(in_a_notebook())


def test_a_server_that_dies_at_once_is_reported_with_its_cause(home, tmp_path, monkeypatch):
    trace = "echo 'ERROR Failed to start'; echo 'Caused by: No space left on device'; exit 1"
    fake_java(tmp_path / "jdk", "21", then=trace)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "jdk"))
    with pytest.raises(DatabaseError, match="did not start: No space left on device"):
        server.start()
    assert server.status().state == "stopped"
