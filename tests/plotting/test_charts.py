from cotgraph.plotting import colours
from cotgraph.plotting.charts import answers_scene
from tests.made_up import traces_of


def test_rollouts_that_only_the_input_grades_have_the_colours_of_their_grades():
    traces = traces_of([[0]] * 4, answer=[None] * 4, correct=[True, True, False, None])
    bars = answers_scene(traces, None).bars
    assert [(bar.colour, bar.about["ordinals"]) for bar in bars] == [
        (colours.RIGHT, [0, 1]),
        (colours.WRONG, [2]),
        (colours.NEUTRAL, [3]),
    ]
