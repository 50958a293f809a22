"""Ingests that are killed, that race, or that share the database with another application."""

import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import psutil
import pytest

import cotgraph
from cotgraph import server
from cotgraph.build import store_study
from cotgraph.embeddings import local_encoder
from cotgraph.errors import DatabaseError, InputError
from cotgraph.ingest import build as building
from cotgraph.store import graphs, studies, write
from cotgraph.store.database import Transaction
from tests import made_up
from tests.conftest import SMALL_EMBEDDER
from tests.llm.stand_in import StandIn
from tests.store.checks import assert_reconciles, contents, strays

OLD, NEW = made_up.goats()[:10], made_up.goats()
BUILD_STAGES = ["split_all", "embed_steps", "cluster_texts", "find_themes"]
WRITE_STAGES = [
    "create_cluster",
    "create_rollouts",
    "create_next",
    "link_theme",
    "name_nodes",
    "publish",
]


def after(patch, stage, act):
    """Call `act` as soon as a stage of the build, or a statement of the store, has run."""
    holder, name = (building, stage) if stage in BUILD_STAGES else (Transaction, "run")
    real = getattr(holder, name)

    def wrapped(*arguments, **named):
        result = real(*arguments, **named)
        if holder is building or arguments[1] == stage:
            act()
        return result

    patch.setattr(holder, name, wrapped)


@pytest.fixture(autouse=True)
def as_if_large(monkeypatch):
    """A small graph is one transaction, which leaves nothing to test."""
    monkeypatch.setattr(write, "SMALL_GRAPH_STEPS", 0)


def ingest_and_die(home, stage, options):
    write.SMALL_GRAPH_STEPS = 0
    os.environ["COTGRAPH_HOME"] = home
    after(pytest.MonkeyPatch(), stage, lambda: os.kill(os.getpid(), signal.SIGKILL))
    cotgraph.connect().ingest(NEW, **options)


@pytest.fixture(scope="module")
def served():
    """The real small model behind an address, so that the doomed processes need not load it."""
    model = local_encoder(SMALL_EMBEDDER)._model
    with StandIn(lambda body: model.encode(body["input"]).tolist()) as stand_in:
        yield stand_in


@pytest.fixture(scope="module")
def doomed():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        [
            __name__,
            "cotgraph.build.run",
            "cotgraph.embeddings.remote",
        ]
    )
    return context


@pytest.mark.parametrize("mode", ["new", "replace", "append"])
def test_a_killed_ingest_leaves_the_old_graph_whole(workspace, served, doomed, shared_home, mode):
    options = {
        "name": f"killed-{mode}",
        "embedder": f"{served.url}#{mode}",
        "judge": "none",
        "themes": 2,
    }
    before = None if mode == "new" else contents(workspace.ingest(OLD, **options))
    options |= {} if mode == "new" else {mode: True}
    for stage in BUILD_STAGES * (mode == "append") + WRITE_STAGES:
        process = doomed.Process(target=ingest_and_die, args=(str(shared_home), stage, options))
        process.start()
        process.join()
        assert process.exitcode == -signal.SIGKILL, stage
        if before:
            with cotgraph.connect() as fresh:
                assert contents(fresh.graph(options["name"])) == before, stage
        else:
            assert options["name"] not in workspace.graphs()["name"].tolist(), stage
            assert workspace.query("MATCH (n {graph: 'killed-new'}) RETURN n").empty, stage
    assert strays(workspace) > 0
    embedded = len(served.requests) + 1  # One call asks which model answers.
    graph = workspace.ingest(NEW, **options)
    assert (len(graph.records()), strays(workspace), len(served.requests)) == (40, 0, embedded)
    assert_reconciles(graph)


def test_an_append_in_place_that_fails_at_its_end_changes_nothing(build, monkeypatch):
    graph = build(NEW[:38], "in-place", themes=2)
    before = contents(graph)
    after(monkeypatch, "create_switch", lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        build(NEW, "in-place", append=True)
    assert contents(graph) == before


@pytest.mark.parametrize("replace", [False, True])
def test_an_ingest_of_many_problems_that_failed_is_finished_by_the_same_call(
    workspace, monkeypatch, replace
):
    rows, published = made_up.pens(5)[:6] + made_up.pens(6)[:6], iter([1, 0])
    options = {"embedder": SMALL_EMBEDDER, "judge": "none", "themes": 1, "replace": replace}
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        after(patch, "close_draft", lambda: 1 / next(published))
        workspace.ingest_all(rows, "halted", **options)
    assert workspace.ingest_all(rows, "halted", **options)["rollouts"].tolist() == [6, 6]
    workspace.remove("halted")


def die_in_study(home, stage, times, method, arguments):
    """Die once a statement has run so many times. Each problem has a transaction of its own."""
    store_study._CHARACTERS_A_BATCH = 1
    studies._ROLLOUTS_A_BATCH = 1
    os.environ["COTGRAPH_HOME"] = home
    left = iter(range(times - 1, -1, -1))
    after(pytest.MonkeyPatch(), stage, lambda: next(left) or os.kill(os.getpid(), signal.SIGKILL))
    getattr(cotgraph.connect(), method)(**arguments)


@pytest.fixture
def kill(doomed, shared_home):
    def kill(stage, times, method, **arguments):
        given = (str(shared_home), stage, times, method, arguments)
        process = doomed.Process(target=die_in_study, args=given)
        process.start()
        process.join()
        assert process.exitcode == -signal.SIGKILL

    return kill


def three_problems(rows):
    return [{**row, "problem": name} for name in "abc" for row in rows]


@pytest.mark.parametrize("mode", ["new", "replace", "append"])
def test_a_killed_ingest_of_a_study_says_so_and_is_finished_by_the_same_call(
    workspace, kill, capsys, mode
):
    arguments = {"source": three_problems(NEW), "name": "cut"}
    if mode != "new":
        workspace.ingest_all(three_problems(OLD), "cut")
        arguments[mode] = True
    kill("create_rollouts", 2, "ingest_all", **arguments)
    capsys.readouterr()
    sizes = workspace.study("cut").traces().rollouts["problem"].value_counts().tolist()
    assert sizes == ([40, 10, 10] if mode == "append" else [40])
    assert "The ingest of cut is unfinished" in capsys.readouterr().err
    assert workspace.ingest_all(**arguments)["rollouts"].tolist() == [40, 40, 40]
    capsys.readouterr()
    assert len(workspace.study("cut").graphs()) == 3 and not capsys.readouterr().err
    workspace.remove("cut")
    assert strays(workspace) == 0


def test_a_killed_ingest_or_removal_of_a_study_leaves_nothing_that_remove_cannot_find(
    workspace, kill
):
    before = workspace.graphs()["name"].tolist()
    kill("create_rollouts", 3, "ingest_all", source=three_problems(OLD), name="gone")
    kill("retire", 2, "remove", name="gone")
    assert workspace.studies().set_index("name").loc["gone", "unfinished"] == "remove"
    with pytest.raises(InputError, match="partly removed"):
        workspace.ingest_all(three_problems(OLD), "gone", append=True)
    workspace.remove("gone")
    assert (workspace.graphs()["name"].tolist(), strays(workspace)) == (before, 0)


def test_a_killed_clustering_leaves_the_problem_as_it_was(workspace, served, kill):
    options = {"embedder": f"{served.url}#late", "judge": "none", "themes": 2}
    kill("create_next", 2, "ingest_all", source=three_problems(OLD), name="late", **options)
    assert workspace.studies().set_index("name").loc["late", "clustered"] == 1
    assert len(workspace.study("late").traces().rollouts) == 30
    alone = workspace.ingest(three_problems(OLD), "late-alone", problem="b", **options)
    assert contents(workspace.graph("late-b")) == contents(alone)
    workspace.remove("late-alone")
    workspace.remove("late")
    assert strays(workspace) == 0


def test_a_database_killed_in_mid_write_comes_back_with_the_old_graph(
    build, workspace, monkeypatch
):
    before = contents(build(OLD, "crashed"))

    def kill_the_database():
        process = psutil.Process(server.status().pid)
        process.kill()
        process.wait()

    with monkeypatch.context() as patch, pytest.raises(DatabaseError, match="does not answer"):
        after(patch, "create_next", kill_the_database)
        build(NEW, "crashed")
    workspace.close()
    with cotgraph.connect() as fresh:
        assert contents(fresh.graph("crashed")) == before
    assert_reconciles(build(NEW, "crashed"))
    assert strays(workspace) == 0


def test_a_query_during_an_ingest_sees_the_old_graph(build, monkeypatch):
    graph, seen = build(OLD, "busy"), []
    for stage in WRITE_STAGES:
        after(monkeypatch, stage, lambda: seen.append(graph.query("answers")["rollouts"].sum()))
    build(NEW, "busy")
    assert (set(seen), graph.query("answers")["rollouts"].sum()) == ({10}, 40)


@pytest.mark.parametrize("names", [("one", "other"), ("contested", "contested")])
def test_two_ingests_at_once(build, workspace, monkeypatch, names):
    both_writing, publish = Barrier(2, timeout=120), graphs.Draft.publish
    monkeypatch.setattr(
        graphs.Draft, "publish", lambda *given: (both_writing.wait(), publish(*given))
    )
    with ThreadPoolExecutor(2) as pool:
        runs = [
            pool.submit(build, rows, name, replace=False)
            for rows, name in zip((OLD, NEW), names, strict=True)
        ]
    failures = [run.exception() for run in runs if run.exception()]
    assert [type(failure) for failure in failures] == [InputError] * (names[0] == names[1])
    for name in names:
        assert_reconciles(workspace.graph(name))
    assert strays(workspace) == 0


def test_an_append_does_not_overwrite_a_change_made_meanwhile(build, monkeypatch):
    graph = build(OLD, "raced")
    after(monkeypatch, "embed_steps", lambda: graph.strategies(made_up.CUES))
    with pytest.raises(InputError, match="changed by another command"):
        build(NEW, "raced", append=True)
    assert (len(graph.records()), graph.cues()) == (10, made_up.CUES)


def test_another_applications_nodes_survive_even_with_our_labels(build, workspace):
    run = workspace.database.driver.execute_query
    run(
        "CREATE (:Graph {name: 'shared', theirs: 1}), (:Cluster {graph: 'shared', id: 0, theirs: 1}), "
        "(:Theme {theirs: 1}), (:Rollout {graph: 'shared', theirs: 1})-[:HAS_STEP]->(:Step {theirs: 1})"
    )
    theirs = "MATCH (n {theirs: 1}) RETURN properties(n), COUNT { (n)--() } ORDER BY labels(n)"
    before = run(theirs).records
    try:
        assert "shared" not in workspace.graphs()["name"].tolist()
        build(OLD, "shared", replace=False)
        graph = build(NEW, "shared", cues=made_up.CUES)
        graph.themes(3)
        assert len(graph.records()) == graph.query("answers")["rollouts"].sum() == 40
        workspace.remove("shared")
        assert run(theirs).records == before
    finally:
        run("MATCH (n {theirs: 1}) DETACH DELETE n")


def test_help_and_queries_load_no_model_library(goats):
    code = (
        "import sys, cotgraph; from cotgraph.cli import app; assert 'pandas' not in sys.modules; "
        "cotgraph.connect().graph('goats').query('answers'); "
        "print([name for name in ('torch', 'numba', 'scipy') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
