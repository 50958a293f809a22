"""What the released versions stored opens whole, and what their docs show still runs."""

import io
import json
import os
import re
import shlex
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

import cotgraph
from cotgraph import example, server
from cotgraph.store.database import Transaction
from tests import made_up
from tests.conftest import SMALL_EMBEDDER
from tests.store.checks import assert_reconciles

RELEASES = {1: "6127db0", 2: "500cbbb"}
KEPT = [
    "MATCH (r:Rollout {graph: $graph})-[:ANSWERED]->(a) RETURN r.ordinal, r.id, r.reasoning, r.response, "
    "r.answer, r.correct, r.even, r.cluster_path, r.theme_path, r.algorithm, a.value ORDER BY r.ordinal",
    "MATCH (r:Rollout {graph: $graph})-[:HAS_STEP]->(s)-[:IN_CLUSTER]->(c)-[:IN_THEME]->(t) "
    "RETURN r.ordinal, "
    "s.index, s.text, c.id, c.text, c.role, t.id, t.label, "
    "[(s)-[:USES]->(u) | u.id] ORDER BY r.ordinal, s.index",
    "MATCH (a {graph: $graph})-[e:NEXT]->(b) RETURN a.id, b.id, b.value, "
    "e.count ORDER BY a.id, b.id, b.value",
]
LABELS = [
    "MATCH (r:Rollout {graph: $graph})-[:HAS_STEP]->(s) RETURN r.ordinal, r.fingers, r.score, "
    "r.role_path, s.role, s.leaning, [(s)-[:TAGGED]->(t) | t.name] ORDER BY r.ordinal, s.index",
    "MATCH (r:Rollout {graph: $graph})-[:RESAMPLED]->(p) RETURN r.ordinal, p.end, p.model, "
    "p.continuations, p.p_correct, p.answers, p.answer_counts ORDER BY r.ordinal, p.end, p.model",
    "MATCH (i:Idea {graph: $graph})<-[:SAYS]-(s) RETURN i.id, i.text, count(s) ORDER BY i.id",
]
BUILD = """
import json, sys, cotgraph, pandas
from cotgraph import example
given = json.load(sys.stdin)
workspace, options = cotgraph.connect(), given["options"]
graph = workspace.ingest(given["goats"], "goats", cues=given["cues"], **options)
if given["format"] > 1:
    from cotgraph.pipeline.resampling import store_file

    graph.tag("fingers", regex="fingers")
    graph.add_properties(pandas.DataFrame({"ordinal": at, "score": at / 2} for at in range(38)))
    graph.themes(rename={0: "My own name"})
    graph.why()
    florist = workspace.ingest(example.ROLLOUTS, "florist", **options)
    store_file(florist._now, example.RESAMPLES)
    workspace.ingest(given["run"][:8], "run-3", **options)
    workspace.ingest_all(given["run"], "run", append=True, **options)
    workspace.study("run").tag("fingers", regex="fingers")
    workspace.ingest_all(given["unnamed"], "unnamed", **options)
    workspace.study("pair", ["goats", "florist"])
    workspace.study("run").export(given["folder"] + "/run.parquet")
graph.export(given["folder"] + "/goats.jsonl")
names = workspace.graphs()["name"]
found = {name: [workspace.graph(name).query(each).to_json() for each in given["queries"]] for name in names}
print(json.dumps([cotgraph.__file__, found]))
"""
GOATS = [row | {"changes": "mine", "checkpoint": "final"} for row in made_up.goats()]
RUN = [
    row | {"global_step": 10 * (1 + at % 2)}
    for pens in (3, 4)
    for at, row in enumerate(made_up.pens(pens)[:12])
]
UNNAMED = [
    {"prompt": row["prompt"], "reasoning": row["reasoning"], "step": row["global_step"]}
    for row in RUN
]


@pytest.fixture(scope="module", params=RELEASES)
def store_format(request):
    return request.param


@pytest.fixture(scope="module")
def released(store_format, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    archive = subprocess.check_output(
        ["git", "archive", RELEASES[store_format]], cwd=Path(__file__).parents[2]
    )
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


def blocks(released, page, language):
    text = (released / page).read_text("utf-8")
    return [
        code
        for kind, code in re.findall(r"^```(\w*)\n(.*?)^```", text, re.M | re.S)
        if kind == language
    ]


def kill_the_migration_after(statement, monkeypatch):
    real = Transaction.run

    def run(self, name, /, **parameters):
        rows = real(self, name, **parameters)
        if name == statement:
            raise KeyboardInterrupt
        return rows

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Transaction, "run", run)
        cotgraph.connect().graphs()


def test_its_store_opens_whole(released, store_format, tmp_path, monkeypatch):
    monkeypatch.setenv("COTGRAPH_HOME", str(tmp_path / "home"))
    queries = KEPT + LABELS if store_format > 1 else KEPT
    given = {
        "format": store_format,
        "goats": GOATS[:38],
        "run": RUN,
        "unnamed": UNNAMED,
        "cues": made_up.CUES,
        "options": {"embedder": SMALL_EMBEDDER, "judge": "none", "themes": 4},
        "queries": queries,
        "folder": str(tmp_path),
    }
    try:
        source, before = json.loads(
            subprocess.check_output(
                [sys.executable, "-c", BUILD],
                input=json.dumps(given).encode(),
                cwd=released,
                env=os.environ | {"PYTHONPATH": str(released)},
            )
        )
        assert Path(source).is_relative_to(released)
        kill_the_migration_after("update_rollouts", monkeypatch)
        with cotgraph.connect() as workspace:
            run = workspace.database.driver.execute_query
            changes = "MATCH (store:CotgraphStore) RETURN store.format, store.changes"
            [migrated] = run(changes).records
            assert migrated["store.format"] == 3
            for name, found in before.items():
                graph = workspace.graph(name)
                assert [graph.query(each).to_json() for each in queries[:5]] == found[:5], name
                assert_reconciles(graph)
            graph = workspace.graph("goats")
            properties = graph.records()[0].properties
            assert properties["input_changes"] == "mine" and properties["checkpoint"] == "final"
            assert graph.cues() == made_up.CUES and graph.leanings()["last"][0] == "12"
            assert graph.roles().set_index("role")["rollouts"]["check"] == 10
            assert run(changes).records == [migrated], "Reading wrote."
            again = workspace.ingest(tmp_path / "goats.jsonl", "again", **given["options"])
            assert again.records() == graph.records()
            assert again.traces().tag_names == graph.traces().tag_names
            if store_format > 1:
                workspace.ingest_all(tmp_path / "run.parquet", "restored")
                assert workspace.study("restored").tags()["rollouts"].tolist() == [6]
                assert_has_format_2(workspace, before)
            assert graph.why()["significant"][0]
            clusters = graph.traces().paths.items.tolist()
            assert workspace.ingest_all(GOATS, "goats", append=True)["stored"][0] == 2
            assert graph.traces().paths.items.tolist()[: len(clusters)] == clusters
            fresh = workspace.ingest(GOATS, "fresh", **given["options"]).traces()
            roles = graph.traces().labels("role")
            assert roles.items.tolist() == fresh.labels("role").items.tolist()
            assert_reconciles(graph)
    finally:
        server.stop()


def assert_has_format_2(workspace, before):
    goats = workspace.graph("goats")
    for idea, text in json.loads(before["goats"][-1])["i.text"].items():
        passages = goats.passages(json.loads(before["goats"][-1])["i.id"][idea])
        assert text in passages["text"].tolist()
    assert goats.themes()["label"][0] == "My own name"
    assert len(json.loads(before["florist"][4])["p.end"]) == 40
    assert len(workspace.study("pair").traces().rollouts) == 338
    rollouts = workspace.study("run").traces().rollouts
    assert rollouts["checkpoint"].tolist() == [10, 20] * 12 and rollouts["fingers"].sum() == 6
    assert workspace.ingest_all(RUN, "run", append=True)["stored"].sum() == 0
    later = [row | {"step": 30} for row in UNNAMED[::12]]
    counts = workspace.ingest_all(UNNAMED + later, "unnamed", append=True)
    assert counts[["stored", "rollouts"]].to_numpy().tolist() == [[1, 13], [1, 13]]
    # The study adopted run-3, and nothing in the store says so.
    workspace.remove("run")
    assert {"run-3", "run-4"} <= set(workspace.graphs()["name"])


def test_the_examples_of_its_docs_run(released, florist, goats, study, cli, monkeypatch):
    monkeypatch.chdir(released)
    goats.tag("sums", regex="addition")
    try:
        for cypher in blocks(released, "docs/cypher.md", "cypher"):
            rows = (study if "$study" in cypher else goats).query(cypher)
            assert len(rows), cypher
    finally:
        goats.tag("sums", remove=True)
    exec(blocks(released, "docs/python.md", "python")[0], {})
    idea = florist.why()["idea"][0]
    shown = [
        line.replace(" 140", f" {idea}")
        for page in ("cypher", "comparing", "prediction", "labels", "findings", "tutorial")
        if (released / f"docs/{page}.md").exists()
        for language in ("", "sh")
        for block in blocks(released, f"docs/{page}.md", language)
        for line in block.splitlines()
        if line.startswith("cotgraph ") and "resample " not in line
    ]
    assert len(shown) > 9
    for line in dict.fromkeys(shown):
        arguments = shlex.split(line, comments=True)[1:]
        if arguments[0] == "evaluate":
            arguments += ["--method", "calibrated"]
        outcome = cli(*arguments)
        prints = "--remove" not in arguments and arguments[0] != "report"
        assert outcome.status == 0 and (outcome.out or not prints), line + outcome.err
    assert (
        released / "cotgraph/example/florist.resamples.jsonl"
    ).read_bytes() == example.RESAMPLES.read_bytes()
