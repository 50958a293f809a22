import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cotgraph.plotting.flow_tables import FlowFilter, make_flow
from cotgraph.plotting.flows import MOST_ROWS, flow_scene, paint
from tests.made_up import random_walks, traces_of

TRACES = traces_of(
    [[0, 1, 2, 1, 3], [0, 3], [0, 1, 3], [0, 1, 3]],
    roles=["restatement", "other", "other", "other"],
    answer=["1", "2", "1", None],
    correct=[True, False, True, None],
)


def flow(**wanted):
    return make_flow(TRACES, "cluster", np.ones(4, bool), FlowFilter(**wanted))


def edges(flow):
    names = (flow.nodes["kind"].str[0] + flow.nodes["id"]).tolist()
    return {
        f"{names[a]}>{names[b]}": n
        for a, b, n in flow.edges[["source", "target", "count"]].to_numpy()
        if n
    }


def test_with_no_filter_nothing_is_hidden():
    assert flow().hidden == ()
    assert flow().edges["count"].sum() == 13 + 4
    assert flow().nodes.query("kind == 'cluster'").set_index("id")["accuracy"].to_dict() == {
        "0": 2 / 3,
        "1": 1,
        "2": 1,
        "3": 2 / 3,
    }


@pytest.mark.parametrize(
    ("wanted", "said"),
    [
        ({"min_rollouts": 2}, "1 of 4 cluster nodes, with 8% of the steps"),
        ({"hide_restatements": True}, "1 of 4 cluster nodes, with 31% of the steps"),
        ({"entropy": (0, 0.5)}, "2 of 4 cluster nodes, with 62% of the steps"),
        ({"text": "STEP 2"}, "3 of 4 cluster nodes"),
        ({"length": (3, 9)}, "1 of 4 rollouts"),
        ({"collapse_loops": True}, "2 visits on loops"),
    ],
)
def test_a_filter_says_how_much_it_hides(wanted, said):
    [hidden] = flow(**wanted).hidden
    assert hidden.startswith(said)


def test_edges_bridge_hidden_nodes_and_collapsed_loops_keep_their_figures():
    assert edges(flow(hide_restatements=True))["sstart>c1"] == 3
    collapsed = flow(collapse_loops=True)
    assert "c1>c2" not in edges(collapsed)
    assert collapsed.nodes["rollouts"].tolist() == flow().nodes["rollouts"].tolist()


def test_a_group_keeps_the_layout_and_has_its_own_figures():
    part = flow().of(np.array([False, True, False, False]))
    assert edges(part) == {"sstart>c0": 1, "c0>c3": 1, "c3>a2": 1}
    assert places(part) == places(flow())


def places(flow):
    return [dot[:2] for dot in flow_scene(flow, paint(TRACES, flow, "entropy"), "it").dots]


def test_sfdp_repeats_itself(tmp_path, monkeypatch):
    traces = traces_of(random_walks(np.random.default_rng(0), clusters=90))
    large = make_flow(traces, "cluster", np.ones(200, bool), FlowFilter())
    found = []
    for folder in "ab":
        monkeypatch.setenv("COTGRAPH_CACHE", str(tmp_path / folder))
        found.append(places(large))
    assert len(set(found[0])) == len(large.nodes) > MOST_ROWS
    assert found[0] == found[1]


@given(st.integers(0, 99), st.booleans(), st.integers(2, 30))
def test_every_count_is_of_the_rollouts_that_a_click_gives(seed, loopless, most):
    random = np.random.default_rng(seed)
    traces = traces_of(random_walks(random, 30), answer=random.integers(9, size=30).astype(str))
    wanted = FlowFilter(max_nodes=most, max_answers=2, collapse_loops=loopless)
    part = make_flow(traces, "cluster", np.ones(30, bool), wanted).of(random.random(30) < 0.6)
    assert [len(part.rollouts_at([at])) for at in part.nodes.index] == part.nodes[
        "rollouts"
    ].tolist()
    ends = part.edges[["source", "target"]].to_numpy()
    assert [len(part.rollouts_at(each)) for each in ends] == part.edges["rollouts"].tolist()


def test_a_trace_can_be_followed_through_its_loops():
    traces = traces_of([[0, 1, 0, 1, 2], [0, 2]])
    whole = make_flow(traces, "cluster", np.ones(2, bool), FlowFilter())
    scene = flow_scene(whole, paint(traces, whole), "it", traced=[0])
    moves = {
        int(number): scene.dots[link.target].tip[0]
        for link in scene.links
        for number in link.label.split(", ")
        if number
    }
    steps = ["step 0", "step 1", "step 0", "step 1", "step 2", "1"]
    assert [moves[number] for number in range(1, 7)] == steps


def test_a_traced_rollout_outside_the_group_is_named_and_one_rollout_is_singular():
    part = flow().of(np.array([False, True, False, False]))
    scene = flow_scene(part, paint(TRACES, part), "it", traced=[2])
    assert scene.notes == ["Rollout 2 is not among these rollouts, so it is not traced."]
    texts = [scene.title, *(line for mark in (*scene.dots, *scene.links) for line in mark.tip)]
    assert "1 rollout" in scene.title
    assert not [text for text in texts if "1 rollouts" in text or "1 times" in text]
