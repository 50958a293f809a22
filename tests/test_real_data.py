"""What the research post says of its data, in forms that do not depend on the exact splitter."""

import pytest

from tests.store.checks import assert_reconciles

pytestmark = pytest.mark.realdata


@pytest.fixture(scope="module")
def labelled(build, real_data):
    def ingest(name):
        path = real_data / "rollouts" / f"{name}.jsonl"
        graph = build(path, name, cues=path.with_suffix(".cues.json"))
        assert_reconciles(graph)
        return graph

    return ingest


def heaviest_back_edge(graph, **group):
    return tuple(graph.query("back_edges", group).iloc[0][["source", "target"]])


def test_hex_rollouts_switch_back_and_forth(labelled):
    switches = labelled("hex").query("most_switching", limit=50)["switches"]
    assert 12 <= len(switches) <= 25
    assert (switches >= 2).sum() >= 3


def test_minimum_square_converges_and_goes_back_to_the_inequality(labelled):
    graph = labelled("minimum-square")
    assert graph.query("begin_and_end").set_index("strategy")["end"]["4"] >= 285
    assert heaviest_back_edge(graph) == ("4", "1")


def test_the_two_models_differ_on_cubes(labelled):
    graph = labelled("cubes")
    assert heaviest_back_edge(graph, property="model", value="gpt-oss-20b") == ("3", "2")
    effects = graph.compare("model").query("level == 'strategy'").set_index("item")
    claude, gpt = effects["rate_claude-sonnet-3.7"], effects["rate_gpt-oss-20b"]
    assert claude["2"] < 0.04 < 0.1 < gpt["2"]
    assert gpt["1"] < 0.1 < 0.45 < claude["1"]
    assert effects["significant"][["1", "2"]].all()
    assert effects["effect"]["2"] < 0 < effects["effect"]["1"]


def test_the_authors_graph_file_brings_its_cues(build, real_data):
    graph = build(real_data / "global-cot-analysis" / "hex.flowchart.json", "flowchart")
    assert (len(graph.records()), list(graph.cues())) == (50, ["0", "1"])
