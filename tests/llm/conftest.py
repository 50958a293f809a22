"""Fixtures for the tests of everything that calls a model."""

import json
import os
from contextlib import ExitStack

import pytest

from cotgraph.providers import caller
from tests.llm.real_server import real_server  # noqa: F401  A fixture.
from tests.llm.stand_in import StandIn


@pytest.fixture
def sealed(monkeypatch, tmp_path):
    """An empty cache, none of the developer's keys, and short pauses between tries."""
    for name in os.environ:
        if name.startswith("OPENAI_") or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("COTGRAPH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(caller, "FIRST_PAUSE", 0.001)


@pytest.fixture
def serve(sealed):
    """Start a stand-in server: `serve(lambda body: "reply")`."""
    with ExitStack() as stack:
        yield lambda respond: stack.enter_context(StandIn(respond))


def rows_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write_rows(path, rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")
    return path
