import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cotgraph.plotting.mosaic import COLUMNS, MOST_ROWS, make_mosaic, step_at
from tests.made_up import random_walks, traces_of


@given(
    st.lists(st.lists(st.integers(0, 5), min_size=1, max_size=150), min_size=1, max_size=5),
    st.floats(0, 1),
)
def test_a_cell_has_the_colour_of_the_step_that_a_click_on_it_opens(paths, share):
    traces = traces_of(paths)
    mosaic = make_mosaic(traces, "theme", None)
    [panel] = mosaic.panels
    for row, cells in zip(panel.rows, panel.cells, strict=True):
        theme = traces.labels("theme")[row][step_at(len(paths[row]), share)]
        assert (
            mosaic.legend[cells[min(int(share * COLUMNS), COLUMNS - 1)]].text
            == traces.captions("theme")[theme]
        )


def test_ten_thousand_rollouts_are_sampled_evenly_under_the_shares_of_all():
    paths = [
        [at % 4 == 0, *path]
        for at, path in enumerate(random_walks(np.random.default_rng(0), 10_000, 3))
    ]
    mosaic = make_mosaic(traces_of(paths), "theme", None)
    [panel] = mosaic.panels
    assert (panel.title, len(panel.rows)) == ("All rollouts (10,000)", MOST_ROWS)
    assert (panel.shares[:, 0] == 1).mean() == 0.25 and "evenly spaced" in mosaic.notes[1]


def test_groups_of_one_size_are_spaced_evenly_and_those_left_out_are_named():
    def mosaic(count):
        checkpoints = [10 * (at // 2) for at in range(2 * count)]
        return make_mosaic(
            traces_of([[0]] * 2 * count, checkpoint=checkpoints), "theme", "checkpoint"
        )

    assert (len(mosaic(12).panels), len(mosaic(12).notes)) == (12, 1)
    shown = [int(panel.title.split()[-2]) for panel in mosaic(23).panels]
    assert shown == list(range(0, 221, 20))
    assert "Not shown: 10, 30, 50," in mosaic(23).notes[-1]
    assert "smaller" not in mosaic(23).notes[-1]
