import numpy as np
import pytest

from cotgraph import levels
from cotgraph.findings import reading
from cotgraph.findings.trend.search import find_trend
from tests.made_up import traces_of
from tests.made_up_runs import PLANTED, as_study, rows_of_run


@pytest.mark.parametrize("rises", [True, False])
def test_a_pair_is_of_one_problem_and_shows_the_change_as_near_as_it_can(rises):
    def share(time):
        return 0.7 if (time >= 3) == rises else 0.05

    rows = rows_of_run(np.random.default_rng(0), paired=True, times=6, problems=30, planted=share)
    traces, index = as_study(rows)
    change = find_trend(traces, index, "checkpoint").changes[0]
    assert change.feature.level is levels.PHRASE
    pairs = reading.pairs(change, traces)
    assert len(pairs) == 30 and pairs["shows"].is_monotonic_decreasing
    for problem, before, after, shows in pairs.to_numpy():
        early, late = rows[before], rows[after]
        assert early["problem"] == late["problem"] == problem
        assert early["checkpoint"] <= 30 < late["checkpoint"]
        said = (PLANTED in early["reasoning"], PLANTED in late["reasoning"])
        assert shows == (said == (not rises, rises))
    assert [rows[pairs[side][0]]["checkpoint"] for side in ("before", "after")] == [30, 40]

    having = [at for at, row in enumerate(rows) if PLANTED in row["reasoning"]]
    assert sorted(np.concatenate([pile.rows for pile in reading.piles(change)])) == having
    assert sum(len(pile.rows) for pile in reading.misses(change)) == len(rows) - len(having)


def test_a_question_is_its_prompt_without_the_lines_around_it_that_all_share():
    prompts = [
        f"Be brief.\n\nAdd {count}.\n\nThen double it, {count}.\nAnswer:" for count in (1, 2)
    ]
    shared = reading.shared_lines(traces_of([[0], [0]], prompt=prompts))
    assert reading.question(prompts[0], shared) == "Add 1.\n\nThen double it, 1."
    assert reading.question("Be brief.", shared) == "Be brief."
