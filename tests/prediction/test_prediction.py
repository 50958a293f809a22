import json

import numpy as np
import pytest

from cotgraph.errors import InputError
from cotgraph.prediction import trials
from cotgraph.prediction.methods import FREE, METHODS
from tests import made_up

START = "A farmer has 3 pens with 4 goats in each."
RIGHT, WRONG = f"{START} The pens are all alike.", f"{START} Let me walk past every pen."
THINGS = [
    "rain",
    "taxes",
    "violins",
    "Jupiter",
    "cheese",
    "football",
    "bridges",
    "viruses",
    "poetry",
    "deserts",
    "chess",
    "whales",
]


def chatter(random, count, outcome, **fields):
    """Rollouts whose steps are drawn at random, whatever their outcome."""
    return [
        {
            "id": at,
            "reasoning": " ".join(
                f"Consider {thing}." for thing in random.choice(THINGS, random.integers(4, 10))
            ),
            "answer": "yes" if outcome[at] else "no",
            "expected": "yes",
            **{name: values[at] for name, values in fields.items()},
        }
        for at in range(count)
    ]


def write(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def test_a_prediction_follows_the_prefix_and_shows_why(goats):
    right, wrong = goats.predict([RIGHT, f"{WRONG} Quasars emit radio waves."]).to_dict("records")
    assert right["p_correct"] > 0.7 and wrong["p_correct"] < 0.3
    assert right["distribution"] == pytest.approx(
        {"true": right["p_correct"], "false": 1 - right["p_correct"]}
    )
    assert (wrong["steps"], wrong["unmatched"], wrong["clusters"][::2]) == (
        3,
        pytest.approx(1 / 3),
        [0, None],
    )
    assert "Let me walk past every pen." in [
        step["text"] for step in wrong["movers"] if step["change"] < -0.1
    ]
    assert {each["value"] for each in wrong["similar"]} == {"false"}


def test_the_estimate_after_a_step_does_not_look_ahead(goats):
    steps = goats.explain(f"Quasars emit radio waves. {RIGHT}")
    want = goats.predict(["Quasars emit radio waves.", f"Quasars emit radio waves. {START}"])
    assert steps["estimate"][:2].tolist() == pytest.approx(want["p_correct"].tolist())


def test_a_new_wording_finds_its_cluster_but_another_number_does_not(goats):
    steps = goats.explain("Thus the answer is 12. Thus the answer is 13.")
    assert steps["cluster_text"].fillna("").tolist() == ["So the answer is 12.", ""]


@pytest.mark.parametrize("method", [name for name in FREE if name != "constant"])
def test_an_empty_or_unrelated_prefix_gives_the_base_rate_and_says_so(goats, method):
    table = goats.predict(["", "Quasars emit radio waves."], method=method)
    assert table["p_correct"].tolist() == pytest.approx([20 / 39] * 2)
    assert table["note"].str.contains("base rate").all()


def test_any_property_is_a_target_and_a_group_has_its_own_base_rate(goats, cli, tmp_path):
    [answer] = cli("predict", "goats", WRONG, "--target", "answer", "--format", "json").rows
    assert (answer["prediction"], answer["p_correct"]) == ("7", answer["distribution"]["12"])
    model = goats.predict(RIGHT, target="model", method="window-lcs").iloc[0]
    assert model["distribution"] == pytest.approx({"big": 0.75, "small": 0.25})
    prefixes = write(tmp_path / "prefixes.jsonl", [{"prefix": ""}, {"prefix": RIGHT}])
    empty, right = cli(
        "predict", "goats", "--prefixes", prefixes, "--where", "model=big", "--format", "json"
    ).rows
    assert empty["p_correct"] == 0.75 < right["p_correct"]
    assert "Most similar rollouts" in cli("predict", "goats", RIGHT).out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "prompt"}, "nothing to predict"),
        ({"where": {"truncated": True}}, "Only 0 rollouts"),
        ({"method": "magic"}, "The methods are"),
        ({"method": "llm"}, "go together"),
    ],
)
def test_a_prediction_that_cannot_be_made_gets_a_message(goats, options, cause):
    with pytest.raises(InputError, match=cause):
        goats.predict(RIGHT, **options)


def test_held_out_scores_show_skill_where_there_is_some(goats, cli, tmp_path):
    rows = cli("evaluate", "goats", "--format", "json", "--plot", tmp_path / "plot.svg").rows
    scores = {row["method"]: row for row in rows}
    assert set(scores) == set(FREE)
    assert (scores["constant"]["score"], scores["base-rate"]["skill"]) == (0.25, 0)
    assert scores["calibrated"]["skill_low"] > 0 < scores["window-lcs"]["skill_low"]
    assert all(row["low"] <= row["score"] <= row["high"] for row in rows)
    assert (rows[0]["rollouts"], rows[0]["unanswered"], rows[0]["prefixes"]) == (39, 1, 215)
    assert "calibrated" in (tmp_path / "plot.svg").read_text()


def test_nothing_is_learnt_from_the_rollout_that_is_scored(build, monkeypatch):
    rows = [
        {"reasoning": f"Consider {thing}.", "answer": str(at % 2), "expected": "1"}
        for at, thing in enumerate(THINGS)
    ]
    seen = []

    def spy(name, training):
        def predict(batch):
            corpus = training.clustering.corpus
            learnt = {
                corpus.rollouts[at].reasoning
                for at in [*training.rollouts, *training.clustering.members]
            }
            seen.extend((each.text in learnt, each.clusters.tolist()) for each in batch)
            return METHODS[name](training)(batch)

        return predict

    monkeypatch.setattr(trials, "fit", spy)
    build(rows, "unique").evaluate(methods=["base-rate"])
    assert seen == [(False, [-1])] * len(THINGS)


def test_with_shuffled_outcomes_no_method_shows_skill(build):
    random = np.random.default_rng(0)
    shuffles = {f"shuffle{at}": (random.random(120) < 0.4).tolist() for at in range(5)}
    graph = build(chatter(random, 120, random.random(120) < 0.4, **shuffles), "shuffled")
    assert (graph.evaluate(methods=["all"], prefixes=300)["skill_low"] <= 0).all()
    for name in ["correct", *shuffles]:
        scores = graph.evaluate(methods=["calibrated"], target=name).set_index("method")
        assert abs(scores["skill"]["calibrated"]) < 0.03


@pytest.mark.parametrize("noise", [0, 0.1])
def test_where_the_outcome_depends_on_the_model_alone_no_method_shows_skill(build, noise):
    random = np.random.default_rng(1)
    good = np.arange(120) % 2 == 0
    rows = chatter(
        random, 120, good ^ (random.random(120) < noise), model=np.where(good, "good", "bad")
    )
    style = {"good": "Surely this is easy.", "bad": "Alas, what a puzzle."}
    rows = [{**row, "reasoning": f"{style[row['model']]} {row['reasoning']}"} for row in rows]
    graph = build(rows, "styled", threshold=0.95)
    assert not (graph.evaluate(methods=["all"], prefixes=300, pool=False)["skill_low"] > 0).any()
    pooled = graph.evaluate(methods=["calibrated"])
    assert pooled["skill_low"].max() > 0.3 and "telling the model from" in pooled.attrs["notes"][-1]


def test_resampled_scores_by_hand(goats, tmp_path):
    lines = [
        {
            "prefix": RIGHT,
            "rollout": "r0",
            "outcomes": [{"answer": "12.0"}] * 9 + [{"answer": None}],
        },
        {"prefix": START, "rollout": "r1", "outcomes": [True, False]},
        {
            "prefix": START,
            "rollout": "r1",
            "outcomes": ["7", {"answer": "a dozen", "correct": True}],
        },
        {"prefix": WRONG, "rollout": "r15", "outcomes": ["7"] * 4 + ["12"]},
    ]
    truth = write(tmp_path / "truth.jsonl", lines)
    scores = goats.evaluate(truth, methods=["constant", "calibrated"], pool=False).set_index(
        "method"
    )
    assert scores["score"]["constant"] == pytest.approx(np.sqrt((0.5**2 + 0 + 0.3**2) / 3))
    assert scores.loc[
        "constant", ["doubt_0_10", "doubt_10_30", "doubt_30_50"]
    ].tolist() == pytest.approx([0.5, 0.3, 0])
    # Each prefix's base rate is that of the 19 other rollouts of its model.
    assert scores["score"]["base-rate"] == pytest.approx(
        np.sqrt(np.mean(np.square([14 / 19 - 1, 14 / 19 - 0.5, 15 / 19 - 0.2])))
    )
    assert scores["noise"].iloc[0] == pytest.approx(np.sqrt((0.25 / 3 + 0.16 / 4) / 3))
    assert (scores["unanswered"].iloc[0], scores["correlation"]["calibrated"] > 0.7) == (1, True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ({"prefix": START, "rollout": "r99", "outcomes": []}, "line 1: No rollout"),
        ({"prefix": WRONG, "rollout": "r0", "outcomes": []}, "line 1: No rollout"),
        ({"prefix": START, "rollout": "r0", "outcomes": [1, 0]}, "line 1: outcomes"),
        (
            {"prefix": START, "rollout": "r0", "outcomes": [{"correct": "false"}]},
            "line 1: outcomes",
        ),
        ({"prefix": START, "rollout": "r0"}, "line 1: outcomes"),
        ({"prefix": START, "rollout": "r0", "outcomes": [True]}, "fewer than two"),
    ],
)
def test_a_faulty_truth_file_is_named(goats, tmp_path, line, cause):
    with pytest.raises(InputError, match=cause):
        goats.evaluate(write(tmp_path / "truth.jsonl", [line]))


def test_resamples_in_the_graph_are_not_learnt_from(build, tmp_path):
    rows = made_up.goats()[:20]
    extra = [{**rows[15], "id": f"x{at}", "reasoning": f"{START} Sure."} for at in range(30)]
    lines = [
        {"prefix": START, "rollout": name, "outcomes": [{"answer": "12", "text": " Sure."}]}
        for name in ("r0", "r1")
    ]
    scores = build(rows + extra, "mixed").evaluate(
        write(tmp_path / "truth.jsonl", lines), methods=["base-rate"]
    )
    assert scores["score"][0] == pytest.approx(5 / 19)


def test_the_interval_of_an_estimate_covers_the_true_chance(build):
    random, covered = np.random.default_rng(0), []
    for _ in range(4):
        graph = build(
            chatter(random, 80, random.random(80) < 0.3), "unsure", threshold=0.95, themes=1
        )
        found = graph.predict([f"Consider {thing}. Consider rain." for thing in THINGS])
        assert (found["low"] < found["p_correct"]).all() and (
            found["high"] - found["low"]
        ).mean() < 0.5
        covered += ((found["low"] <= 0.3) & (found["high"] >= 0.3)).tolist()
    assert np.mean(covered) >= 0.7


def test_a_lone_surrogate_in_a_prefix_is_no_traceback(goats, cli, tmp_path):
    path = write(tmp_path / "prefixes.jsonl", [{"prefix": f"{RIGHT} \ud800"}])
    assert cli("predict", "goats", "--prefixes", path).status == 0


def test_ending_right_and_giving_the_right_answer_get_one_chance(florist):
    prefixes = ["There are 3 * 5 = 15 roses.", "Each bouquet has 5 + 2 = 7 flowers."]
    right = florist.predict(prefixes)
    answers = florist.predict(prefixes, target="answer")
    assert [each["21"] for each in answers["distribution"]] == pytest.approx(
        right["p_correct"].tolist()
    )
    assert [sum(each.values()) for each in answers["distribution"]] == pytest.approx([1, 1])
