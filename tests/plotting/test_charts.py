from cotgraph.plotting import colours
from cotgraph.plotting.charts import answers_scene, result_scene
from tests.made_up import traces_of


def test_rollouts_that_only_the_input_grades_have_the_colours_of_their_grades():
    traces = traces_of([[0]] * 4, answer=[None] * 4, correct=[True, True, False, None])
    bars = answers_scene(traces, None).bars
    assert [(bar.colour, bar.about["ordinals"]) for bar in bars] == [
        (colours.RIGHT, [0, 1]),
        (colours.WRONG, [2]),
        (colours.NEUTRAL, [3]),
    ]


def test_the_edges_of_a_result_are_as_wide_as_their_counts():
    nodes = [{"_node": name, "_labels": ["Theme"]} for name in "abc"]
    edges = [
        {"_type": "SWITCH", "_source": "b", "_target": "a", "count": 32, "back": True},
        {"_type": "SWITCH", "_source": "c", "_target": "a", "count": 3, "back": True},
    ]
    heavy, light = result_scene(nodes + edges).links
    assert heavy.width > 4 * light.width
    assert [(link.tip[1], link.dashed) for link in (heavy, light)] == [
        ("32 times", True),
        ("3 times", True),
    ]
