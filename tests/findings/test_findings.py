"""`compare` and `forks`: they find what is planted, and nothing else."""

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon

from cotgraph.errors import InputError
from cotgraph.findings.compare import compare, comparison_table
from cotgraph.findings.forks import find_forks, fork_table
from cotgraph.findings.groups import distances, group_figures
from tests.made_up import random_walks, traces_of


def compared(traces, by, pool=False):
    return comparison_table(compare(traces, by, pool=pool, min_rollouts=5), by, traces, traces)


def differences(traces, by, pool=False):
    return compared(traces, by, pool).query("significant")


def forks(traces, target="correct", pool=False):
    return fork_table(find_forks(traces, target, pool=pool), traces).query("significant")


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_shuffled_labels_rarely_give_a_finding(random):
    paths = random_walks(random)
    found = np.zeros(3)
    for _ in range(20):
        traces = traces_of(
            paths, correct=random.random(200) < 0.5, model=random.choice([*"abc"], 200)
        )
        found += [
            len(each) > 0
            for each in (
                differences(traces, "correct"),
                differences(traces, "model"),
                forks(traces),
            )
        ]
    assert (found <= 3).all()


def test_a_planted_difference_is_found_among_many_groups(random):
    groups = random.choice([*"abc"], 300)
    paths = random_walks(random, 300)
    planted = (groups == "b") & (random.random(300) < 0.6)
    paths = [
        [*path[:-1], 25 if hit else path[-1]] for path, hit in zip(paths, planted, strict=True)
    ]
    top = differences(traces_of(paths, condition=groups), "condition").iloc[0]
    assert (top["level"], top["item"], top["group"], top["rate_a"]) == ("cluster", "25", "b", 0)
    assert (
        top["low"]
        < top["effect"]
        == top["rate_b"]
        == planted.sum() / (groups == "b").sum()
        < top["high"]
    )
    assert planted[top["examples"]].all() and not top["length_explains"]


def test_a_planted_fork_is_found_and_only_first_exits_count(random):
    left = random.random(200) < 0.5
    correct = random.random(200) < np.where(left, 0.85, 0.2)
    paths = [[0, 0, 1 if a else 2, 3, 0, 2 if a else 1] for a in left]
    [fork] = forks(traces_of(paths, themes=[0] * 4, correct=correct)).to_dict("records")
    assert (fork["item"], fork["way"], fork["other"], fork["way_rollouts"]) == (
        "0",
        "1",
        "2",
        left.sum(),
    )
    assert (fork["way_rate"], fork["other_rate"]) == pytest.approx(
        (correct[left].mean(), correct[~left].mean())
    )
    assert left[fork["examples"]].all() and not left[fork["other_examples"]].any()


def test_stating_the_answer_is_no_fork(random):
    correct = random.random(100) < 0.5
    paths = [[0, 1 if right else 2] for right in correct]
    assert len(forks(traces_of(paths, correct=correct))) == 2
    assert forks(traces_of(paths, correct=correct, roles=["other", "answer", "answer"])).empty


@pytest.mark.parametrize("noise", [0, 0.1])
def test_where_the_outcome_depends_on_the_model_alone_nothing_is_found(random, noise):
    good = np.arange(200) % 2 == 0
    paths = [
        [25, 26 + style, *path] for style, path in zip(good, random_walks(random), strict=True)
    ]
    traces = traces_of(
        paths, model=np.where(good, "good", "bad"), correct=good ^ (random.random(200) < noise)
    )
    assert differences(traces, "correct").empty and forks(traces).empty
    apart = distances(traces, "correct")
    assert apart["distance"].tolist() == pytest.approx(apart["by_chance"].tolist(), abs=0.05)
    assert len(differences(traces, "correct", pool=True)) and len(forks(traces, pool=True))


def test_a_condition_with_a_prompt_of_its_own_can_be_compared(capsys):
    traces = traces_of(
        [[0, 1], [0, 2]] * 20, condition=["cued", "plain"] * 20, prompt=["hint", "none"] * 20
    )
    assert {"1", "2"} <= set(differences(traces, "condition")["item"])
    assert "Each value of condition has its own prompts" in capsys.readouterr().err


@pytest.mark.parametrize("lengths", [((5, 40), (20, 60)), ((10, 11), (40, 41))])
def test_length_is_told_from_a_real_difference(random, lengths):
    paths = [
        random.integers(40, size=random.integers(*lengths[at % 2])).tolist() for at in range(400)
    ]
    paths = [[*path, 40] if at % 2 else path for at, path in enumerate(paths)]
    found = differences(traces_of(paths, model=["short", "long"] * 200), "model").query(
        "level == 'cluster'"
    )
    explained = found.set_index("item")["length_explains"]
    assert not explained.pop("40")
    assert len(explained) > 10 and explained.mean() > 0.85


def test_a_small_group_is_shown_as_such_and_supports_no_claim(capsys):
    traces = traces_of([[0, 1]] * 30 + [[0, 2]] * 9, model=["a"] * 30 + ["b"] * 9)
    effects = compared(traces, "model")
    assert (
        not effects["significant"].any()
        and effects.query("measure == 'presence'")["rate_b"].max() == 1
    )
    assert "Too small to support a claim" in capsys.readouterr().err
    assert group_figures(traces, "model")["too_small"].tolist() == [False, True]


def test_group_figures_and_distances_by_hand():
    traces = traces_of(
        [[0, 1, 0]] * 10 + [[0, 1]] * 10,
        model=["a"] * 10 + ["b"] * 10,
        correct=[True] * 6 + [False] * 2 + [None] * 2 + [False] * 10,
        answer=["1"] * 8 + [None] * 2 + ["2"] * 10,
    )
    figures = group_figures(traces, "model")[
        ["graded", "accuracy", "unanswered_share", "steps", "switches", "returns"]
    ]
    assert figures.to_numpy().tolist() == [[8, 0.75, 0.2, 3, 2, 1], [10, 0, 0, 2, 1, 0]]
    want = jensenshannon([1, 1, 1, 1, 0], [1, 1, 0, 0, 1], base=2)
    assert distances(traces, "model")["distance"].tolist() == pytest.approx([want, want])


def test_mistakes_are_named():
    traces = traces_of([[0]] * 3, condition="x")
    for by, cause in [
        ("colour", "The properties are: .*condition"),
        ("condition", "one group"),
        ("correct", "Ingest with expected"),
    ]:
        with pytest.raises(InputError, match=cause):
            differences(traces, by)


def test_the_commands_on_a_stored_graph(goats, cli):
    effects = {
        (row["level"], row["item"]): row
        for row in cli("compare", "goats", "--by", "model", "--format", "json").rows
    }
    assert (
        effects["strategy", "multiply"].items()
        >= {"rate_big": 0.75, "rate_small": 0.25, "effect": 0.5, "significant": True}.items()
    )
    assert not effects["strategy", "check"]["significant"]
    assert "significant differences" in cli("compare", "goats", "--by", "correct").out
    forks = cli("forks", "goats", "--format", "json").rows
    assert {fork["text"] for fork in forks if fork["level"] == "cluster"} == {
        "A farmer has 3 pens with 4 goats in each."
    }
    assert "after others" in cli("forks", "goats").out
    assert "0 significant forks" in cli("forks", "goats", "--target", "even").out


def test_a_group_with_a_prompt_of_its_own_is_named_as_not_tested(capsys):
    traces = traces_of([[0], [0], [1]] * 20, condition=[*"abc"] * 20, prompt=[*"ppq"] * 20)
    assert differences(traces, "condition").empty
    assert "no other group has their model and prompt: c." in capsys.readouterr().err


def test_length_is_judged_within_each_model(random):
    big = np.arange(800) % 2 == 0
    correct = random.random(800) < np.where(big, 0.8, 0.2)
    lengths = random.integers(5, 15, 800) * np.where(big, 3, 1) * np.where(correct, 1, 2)
    paths = [random.integers(40, size=length) for length in lengths]
    found = differences(traces_of(paths, model=big, correct=correct), "correct")
    assert len(found) > 10 and found["length_explains"].mean() > 0.8


def test_a_forks_rates_are_those_of_its_counts_and_its_effect_is_within_strata():
    cells = [("good", 1, 20, 20), ("good", 2, 80, 64), ("bad", 1, 80, 24), ("bad", 2, 20, 0)]
    rows = [(model, way, at < right) for model, way, size, right in cells for at in range(size)]
    model, ways, correct = zip(*rows, strict=True)
    traces = traces_of([[0, way] for way in ways], themes=[0] * 3, model=model, correct=correct)
    assert forks(traces)[["way_rate", "other_rate", "effect"]].to_numpy()[0] == pytest.approx(
        [0.44, 0.64, 0.25]
    )


def test_leaving_a_theme_from_a_stated_answer_is_no_fork():
    paths, roles = [[0, 1, 2, 3], [0, 1, 2, 4]] * 20, ["other", "other", "answer", "other", "other"]
    traces = traces_of(paths, themes=[0, 0, 0, 1, 2], roles=roles, correct=[True, False] * 20)
    assert forks(traces).empty
