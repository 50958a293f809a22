"""Fixtures that tests of every part share."""

import json
import os
import signal
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import cotgraph
from cotgraph import example, server
from cotgraph.llm import caller
from tests import made_up
from tests.examples import leaving_no_graphs
from tests.llm.real_server import real_server  # noqa: F401  A fixture.
from tests.llm.stand_in import StandIn
from tests.made_up_runs import rows_of_run

SMALL_EMBEDDER = "sentence-transformers/paraphrase-MiniLM-L6-v2"

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.register_profile("fuzz", deadline=None, max_examples=20_000)
settings.load_profile("quick")

# A run in a shell's background ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real rollouts and provider replies."""
    if not (folder := os.environ.get("COTGRAPH_TEST_DATA")):
        pytest.skip("COTGRAPH_TEST_DATA does not name a folder of real data")
    return Path(folder)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run the command line in this process: `cli("list", "--format", "json").rows`."""
    from cotgraph.cli.app import main

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session", autouse=True)
def shared_home(tmp_path_factory):
    """A home of the tests' own, so that they never touch the user's graphs."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COTGRAPH_HOME", str(folder))
        for name in ("NEO4J_URI", "NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE"):
            patch.delenv(name, raising=False)
        yield folder
        server.stop(folder)


@pytest.fixture(scope="session")
def workspaces():
    """Holds the workspace, once some test has needed it."""
    return []


@pytest.fixture(scope="module", autouse=True)
def leaving_only_what_is_shared(workspaces):
    """Modules run in any order, so none may leave a name taken."""
    yield
    for workspace in workspaces:
        for name in set(workspace.studies()["name"]) - {"run"}:
            workspace.remove(name)
        for name in set(workspace.graphs()["name"]) - {"goats"}:
            if not name.startswith("run-p"):
                workspace.remove(name)


@pytest.fixture(scope="session")
def workspace(shared_home, workspaces):
    """The managed Neo4j with GDS, shared by all tests."""
    with cotgraph.connect() as workspace:
        workspaces.append(workspace)
        yield workspace


@pytest.fixture(scope="session")
def build(workspace):
    """Ingest with a small real embedder and no judge: `build(rows, "name", cues=...)`."""

    def ingest(source, name, **options):
        defaults = {"embedder": SMALL_EMBEDDER, "judge": "none", "replace": "append" not in options}
        return workspace.ingest(source, name, **defaults | options)

    return ingest


@pytest.fixture(scope="session")
def goats(build):
    """A graph that tests read and never change."""
    return build(made_up.goats(), "goats", cues=made_up.CUES, themes=4)


@pytest.fixture(scope="module")
def study(build, workspace):
    """Two problems of goats, to which a module's tests may add tags and properties."""
    names = [build(made_up.pens(count), f"goats-{count}", themes=2).name for count in (3, 4)]
    yield workspace.study("herds", names)
    for name in ("herds", *names):
        workspace.remove(name)


@pytest.fixture(scope="session")
def run(workspace):
    """A training run of 12 problems, whose rollouts begin to skip the hard part at step 40."""
    rows = rows_of_run(
        np.random.default_rng(0), paired=True, times=6, problems=12, planted=lambda time: time >= 3
    )
    workspace.ingest_all(rows, "run")
    return workspace.study("run")


@pytest.fixture(scope="module")
def florist(workspace, build, goats, study, run):
    """The bundled example, with the small embedder. What a module adds beside it goes with it."""
    with leaving_no_graphs(workspace):
        yield build(example.ROLLOUTS, example.NAME, cues=example.CUES)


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


@pytest.fixture
def write(tmp_path):
    """Write text, bytes, or a list of objects as JSON Lines, and give the path."""

    def write(content, name="runs.jsonl"):
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
