from xml.etree import ElementTree

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cotgraph.ingest.read import read

HOSTILE = "<b>&amp; $x^2$ `a` \\frac{ \x07 </text>"
TEXT = st.text(max_size=30) | st.sampled_from(
    ["<think>a</think>7", "19.0", "Answer: 19", "=1", "🐐"]
)
ROWS = st.lists(
    st.fixed_dictionaries(
        {"reasoning": TEXT.map("So. {}".format), "response": TEXT},
        optional={
            "model": st.sampled_from(["a", "007"]),
            "finish_reason": st.sampled_from(["stop", "length"]),
            "steps": st.integers(-9, 9),
            "extra": st.booleans() | st.integers(-(2**60), 2**60) | st.floats(-9, 9) | TEXT,
        },
    ),
    min_size=1,
    max_size=6,
)


@settings(max_examples=10)
@given(ROWS, st.sampled_from([None, "19"]))
def test_export_and_ingest_again_gives_the_same_rollouts(build, tmp_path_factory, rows, expected):
    graph = build(rows, "exported", expected=expected, themes=1)
    path = tmp_path_factory.mktemp("export") / "rollouts.jsonl"
    graph.export(path)
    assert graph.records() == read(path).problems[0].rollouts
    assert len(graph.records()) == len(rows)


def test_parquet_holds_the_rollouts_with_their_labels(goats, cli, tmp_path):
    assert cli("export", "goats", tmp_path / "small.parquet", "--where", "model=small").status == 0
    first = pd.read_parquet(tmp_path / "small.parquet").iloc[0]
    assert list(first["cotgraph"]["algorithm"]) == ["multiply", "check"]
    assert list(first["cotgraph"]["clusters"]) == goats.traces().paths[20].tolist()
    assert read(tmp_path / "small.parquet").problems[0].rollouts == goats.records()[20:]


def test_networkx_has_the_stored_edges(goats):
    stored = goats.query(
        "MATCH (a {graph: $graph})-[e:NEXT]->(b) RETURN coalesce('cluster:' + a.id, 'start'), "
        "coalesce('cluster:' + b.id, 'answer:' + b.value), e.count, e.probability"
    )
    edges = [
        [a, b, e["count"], e["probability"]] for a, b, e in goats.to_networkx().edges(data=True)
    ]
    assert sorted(edges) == sorted(stored.to_numpy().tolist())


@pytest.mark.parametrize("level", ["cluster", "theme", "strategy"])
def test_graphml_reads_back(goats, tmp_path, level):
    goats.export(tmp_path / "g.graphml", level=level)
    graph = nx.read_graphml(tmp_path / "g.graphml")
    assert nx.utils.graphs_equal(
        nx.DiGraph(graph.edges(data=True)), nx.DiGraph(goats.to_networkx(level).edges(data=True))
    )
    assert graph.nodes["answer:12"]["correct"] is True


def test_text_stays_text_in_graphml_and_svg(build, tmp_path):
    graph = build([{"reasoning": HOSTILE}], "hostile", split="sentences")
    spelled = HOSTILE.replace("\x07", "\\x07")
    graph.export(tmp_path / "g.graphml")
    assert nx.read_graphml(tmp_path / "g.graphml").nodes["cluster:0"]["text"] == spelled
    graph.export(tmp_path / "g.svg", level="cluster")
    assert f"{spelled}  (1)" in ElementTree.parse(tmp_path / "g.svg").getroot().itertext()


def test_pictures(goats, cli, tmp_path):
    assert cli("export", "goats", tmp_path / "g.PNG").status == 0
    assert (tmp_path / "g.PNG").read_bytes().startswith(b"\x89PNG")
    assert "must end in" in cli("export", "goats", tmp_path / "g.gif").err
    assert [path.name for path in tmp_path.iterdir()] == ["g.PNG"]
    goats.export(tmp_path / "g.pdf")
    assert (tmp_path / "g.pdf").read_bytes().startswith(b"%PDF")


def test_a_file_is_replaced_only_when_told_and_keeps_its_mode(goats, cli, write):
    (path := write("mine\n", "in.jsonl")).chmod(0o600)
    assert "--replace" in cli("export", "goats", path).err and path.read_text() == "mine\n"
    both = ("--where", "model=big", "--where", "model=small")
    assert cli("export", "goats", path, "--replace", *both).status == 0
    assert (len(path.read_text().splitlines()), path.stat().st_mode & 0o777) == (40, 0o600)


def test_py2neo_reads_the_real_server(goats):
    assert goats.to_py2neo().nodes.match("Rollout", graph="goats", model="big").count() == 20
