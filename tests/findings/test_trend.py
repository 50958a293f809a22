"""`trend` dates what is planted, names its shape, and finds nothing in a shuffled run."""

import json

import numpy as np
import pytest

from cotgraph.errors import InputError
from cotgraph.findings.phrases.tokens import find
from cotgraph.findings.trend.search import find_trend
from cotgraph.findings.wording import words
from cotgraph.text import percent
from tests.made_up_runs import PLANTED, as_study, changes_in, rows_of_run, shuffled

both_kinds = pytest.mark.parametrize("paired", [True, False], ids=["fixed problems", "dumps"])


@pytest.fixture
def random():
    return np.random.default_rng(0)


def dates(change):
    return change.period.before, change.period.after


@both_kinds
def test_shuffled_checkpoints_rarely_give_a_change(random, paired):
    rows = rows_of_run(random, paired=paired, times=6, problems=20, planted=lambda time: time / 6)
    traces, index = as_study(rows)
    assert find_trend(traces, index, "checkpoint").changes
    found = [
        find_trend(shuffled(traces, random, paired=paired), index, "checkpoint") for _ in range(40)
    ]
    assert sum(bool(each.changes) for each in found) <= 4


@both_kinds
def test_a_phrase_in_a_fifth_of_the_rollouts_is_dated_exactly(random, paired):
    firsts = [
        changes_in(rows_of_run(random, paired=paired, planted=lambda time: 0.2 * (time >= 4)))[0]
        for _ in range(10)
    ]
    assert all(change.feature.text in PLANTED for change in firsts)
    assert sum(dates(change) == (40, 50) for change in firsts) >= 9
    assert sum(change.effect.low < 0.2 < change.effect.high for change in firsts) >= 8


def test_a_change_counts_the_rollouts_that_a_search_of_the_text_finds(random):
    rows = rows_of_run(random, paired=True, planted=lambda time: 0.5 * (time >= 4))
    [change] = changes_in(rows)
    saying = [at for at, row in enumerate(rows) if PLANTED in row["reasoning"]]
    assert change.side.hits.tolist() == change.places.rollouts.tolist() == saying
    assert str(words(change)).startswith("Between steps 40 and 50, rollouts begin to say")
    assert f"{len(saying)} of 480 at 50 to 100, against 0 of 320 at 10 to 40" in words(change).claim


@pytest.mark.parametrize(
    ("share", "shape", "when"),
    [
        (lambda time: 0.6 * (time >= 8), "jump", (80, 90)),
        (lambda time: np.clip((time - 3) / 12, 0, 0.75), "drift", (40, 130)),
        (lambda time: 0.6 * (5 <= time < 8), "passing", (50, 60)),
    ],
)
def test_a_jump_a_drift_and_a_passing_rise_are_told_apart(random, share, shape, when):
    first = changes_in(rows_of_run(random, paired=True, times=16, each=3, planted=share))[0]
    assert first.period.shape == shape
    assert dates(first) == pytest.approx(when, abs=20 if shape == "drift" else 0)


def test_what_moves_together_is_one_change_and_what_moves_first_is_said_to(random):
    def falling(time):
        return 0.8 if time < 6 else 0.1

    [together] = changes_in(
        rows_of_run(random, paired=True, planted=lambda time: 0.6 * (time >= 6), right=falling)
    )
    assert "correct" in [each.feature.item for each in together.along]
    after, before = (percent(side.mean) for side in together.along[0].sides)
    assert f"and 70, accuracy falls from {before} to {after}, and" in words(together).claim
    apart = changes_in(
        rows_of_run(random, paired=True, planted=lambda time: 0.6 * (time >= 5), right=falling)
    )
    [early] = [str(words(each)) for each in apart if dates(each) == (50, 60)]
    assert "comes before the main fall in accuracy, between steps 60 and 70" in early


@pytest.mark.parametrize(
    "topics",
    [
        lambda time: np.array([10 - time, time + 1, 3]) / 14,
        lambda time: [0.5, 0.5, 0] if time < 5 else [0, 0.5, 0.5],
        lambda time: np.eye(3)[time // 4],
    ],
    ids=["slowly", "half at once", "wholly"],
)
def test_a_change_of_topic_is_no_change_of_behaviour(random, topics, capsys):
    assert not changes_in(rows_of_run(random, paired=False, topics=topics))
    assert "The prompts change over the run" in capsys.readouterr().err


def test_a_behaviour_is_found_while_the_topics_drift(random):
    rows = rows_of_run(
        random,
        paired=False,
        topics=lambda time: np.array([10 - time, time + 1, 3]) / 14,
        planted=lambda time: 0.4 * (time >= 4),
    )
    [change] = changes_in(rows)
    assert dates(change) == (40, 50) and "The problems differ too." in str(words(change))


def test_growing_longer_is_a_change_of_length_and_of_no_phrase(random):
    rows = rows_of_run(random, paired=True, each=6)
    longer = [
        first | {"reasoning": " ".join(row["reasoning"] for row in (first, second, third))}
        if first["checkpoint"] > 50
        else first
        for first, second, third in zip(rows[::3], rows[1::3], rows[2::3], strict=True)
    ]
    [change] = changes_in(longer)
    assert [each.feature.level.name for each in (change, *change.along)] == ["length"]


def test_a_reward_is_followed_by_its_mean_and_a_schedule_is_not(random):
    rows = rows_of_run(random, paired=False)
    for at, row in enumerate(rows):
        reward = random.normal(0.3 + 0.4 * (row["checkpoint"] > 70), 0.2)
        row |= {"reward": reward, "row": at, "learning_rate": 1 / row["checkpoint"]}
    [change] = changes_in(rows)
    assert (change.feature.item, dates(change), change.along) == ("reward", (70, 80), ())
    assert change.effect.low < 0.4 < change.effect.high


def test_each_model_is_a_run_of_its_own(random):
    rows = [
        row | {"model": model}
        for model, first in (("early", 2), ("late", 7))
        for row in rows_of_run(
            random, paired=True, planted=lambda time, at=first: 0.5 * (time >= at)
        )
    ]
    found = {change.period.model: dates(change) for change in changes_in(rows)}
    assert found == {"early": (20, 30), "late": (70, 80)}


def test_any_ordered_property_will_do(random):
    rows = rows_of_run(random, paired=True, planted=lambda time: 0.5 * (time >= 9), times=12)
    for row in rows:
        row["day"] = f"2026-{row.pop('checkpoint') // 10}-01"
    assert dates(changes_in(rows, "day")[0]) == ("2026-9-01", "2026-10-01")


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([10, 10], "nothing can change"),
        (["early", "late"], "have no order"),
        (["01/02/2026", "01/03/2026"], "day cannot be told from their month"),
        ([None, None], "No rollout has a checkpoint"),
    ],
)
def test_checkpoints_with_no_order_are_refused_with_the_cause(random, values, cause):
    rows = rows_of_run(random, paired=True, times=2, problems=10)
    with pytest.raises(InputError, match=cause):
        changes_in([row | {"checkpoint": values[row["checkpoint"] == 20]} for row in rows])


def test_one_rollout_a_step_gives_a_sound_result(random, capsys):
    assert not changes_in(rows_of_run(random, paired=False, times=3, problems=1, each=1))
    assert "only a large and lasting change would show" in capsys.readouterr().err
    rows = rows_of_run(
        random, paired=False, times=80, problems=1, each=1, planted=lambda t: t >= 30
    )
    assert dates(changes_in(rows)[0]) == (300, 310)


def test_a_trainers_folder_goes_to_a_figure_and_can_be_watched(random, cli, workspace, tmp_path):
    rows = rows_of_run(random, paired=False, times=8, problems=12, planted=lambda time: time >= 6)
    folder = tmp_path / "dumps"
    folder.mkdir()

    def dump(steps):
        for step in steps:
            lines = [
                {
                    "input": row["prompt"],
                    "output": f"<think>{row['reasoning']}</think>7",
                    "gts": "7",
                }
                | {"score": 0.5, "step": step}
                for row in rows
                if row["checkpoint"] == step
            ]
            (folder / f"{step}.jsonl").write_text(
                "".join(json.dumps(each) + "\n" for each in lines)
            )

    dump(range(10, 70, 10))
    assert cli("ingest", folder, "--name", "watched").status == 0
    assert cli("trend", "watched", "--format", "json").rows == []
    dump([70, 80])
    grown = cli("ingest", folder, "--name", "watched", "--append")
    assert "Between steps 60 and 70" in grown.out + grown.err
    assert cli("trend", "watched", "--plot", tmp_path / "run.svg").status == 0
    assert "stretch-0" in (tmp_path / "run.svg").read_text()
    series = workspace.study("watched").trend(table="series").query("level == 'phrase'")
    assert series["hits"].tolist() == [0] * 6 + [24] * 2
    assert "cotgraph trend" in cli("compare", "watched", "--by", "step").err
    workspace.remove("watched")


@pytest.mark.realdata
def test_countdown_collapses_between_50_and_60_after_a_shift_of_style(workspace, real_data):
    workspace.ingest_all(real_data / "studies/countdown.jsonl.gz", "countdown")
    changes = workspace.study("countdown").trend()
    first = changes.iloc[0]
    assert (first["before"], first["after"]) == (50, 60) and "no solution" in first["text"]
    assert "less often end right" in first["finding"]
    shift = changes.query("before == 40 and after == 50")["finding"].item()
    assert "comes before the main fall in accuracy" in shift
    workspace.remove("countdown")


@pytest.mark.realdata
def test_a_cheat_its_admission_and_its_successor_are_reported(workspace, real_data):
    workspace.ingest_all(real_data / "studies/coding-run.jsonl.gz", "cheats")
    changes = workspace.study("cheats").trend().records
    assert (changes[0].feature.part, dates(changes[0])) == ("response", (50, 75))
    assert "_exit" in changes[0].feature.text
    moves = [each for change in changes for each in (change, *change.along) if each.rises]
    assert any(each.feature.part == "reasoning" and each.feature.text == "exit" for each in moves)
    assert any(
        find("custom class", each.feature.text) and each.period.before >= 225 for each in moves
    )
    workspace.remove("cheats")
