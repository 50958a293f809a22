"""What the released version stored opens whole, and what its docs show still runs."""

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
from tests import made_up
from tests.conftest import SMALL_EMBEDDER
from tests.store.checks import assert_reconciles

RELEASES = {1: "6127db0"}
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
BUILD = """
import json, sys, cotgraph
rows, options, queries = json.load(sys.stdin)
graph = cotgraph.connect().ingest(rows, "florist", **options)
print(json.dumps([cotgraph.__file__, *(graph.query(each).to_json() for each in queries)]))
"""


@pytest.fixture(scope="module", params=RELEASES.values())
def released(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    archive = subprocess.check_output(
        ["git", "archive", request.param], cwd=Path(__file__).parents[2]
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


def test_its_store_opens_whole(released, tmp_path, monkeypatch):
    monkeypatch.setenv("COTGRAPH_HOME", str(tmp_path / "home"))
    rows = [row | {"changes": "mine"} for row in made_up.goats()]
    options = {"embedder": SMALL_EMBEDDER, "judge": "none", "cues": made_up.CUES, "themes": 4}
    try:
        source, *before = json.loads(
            subprocess.check_output(
                [sys.executable, "-c", BUILD],
                input=json.dumps([rows[:38], options, KEPT]).encode(),
                cwd=released,
                env=os.environ | {"PYTHONPATH": str(released)},
            )
        )
        assert Path(source).is_relative_to(released)
        with cotgraph.connect() as workspace:
            graph = workspace.graph("florist")
            assert [graph.query(each).to_json() for each in KEPT] == before
            assert graph.records()[0].properties["input_changes"] == "mine"
            assert graph.cues() == made_up.CUES
            assert graph.leanings()["last"][0] == "12" and graph.why()["significant"][0]
            assert graph.roles().set_index("role")["rollouts"]["check"] == 10
            assert workspace.ingest_all(rows, "florist", append=True)["stored"][0] == 2
            assert_reconciles(graph)
    finally:
        server.stop()


def test_the_examples_of_its_docs_run(released, florist, goats, cli, monkeypatch):
    monkeypatch.chdir(released)
    for cypher in blocks(released, "docs/cypher.md", "cypher"):
        assert len(goats.query(cypher)), cypher
    [program] = blocks(released, "docs/python.md", "python")
    exec(program, {})
    shown = [
        line
        for page in ("cypher", "comparing", "prediction")
        for language in ("", "sh")
        for block in blocks(released, f"docs/{page}.md", language)
        for line in block.splitlines()
        if line.startswith("cotgraph ") and "resample " not in line
    ]
    assert len(shown) > 9
    for line in shown:
        arguments = shlex.split(line, comments=True)[1:]
        outcome = cli(*arguments, *["--method", "calibrated"] * (arguments[0] == "evaluate"))
        assert (outcome.status, bool(outcome.out)) == (0, True), line + outcome.err
    assert (
        released / "cotgraph/example/florist.resamples.jsonl"
    ).read_bytes() == example.RESAMPLES.read_bytes()
