"""`why` finds a planted cause however it is worded, and nothing where there is none."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import cotgraph
from cotgraph import example, snapshot
from cotgraph.build.ideas import idea_inputs
from cotgraph.data.tables import to_rows
from cotgraph.findings.finding import Group
from cotgraph.findings.why import explain
from cotgraph.findings.wording import words
from cotgraph.stats.search import Candidates, search
from tests import made_up

CAUSE = [
    "The return trip is free.",
    "The trip back costs nothing.",
    "The return journey is free of charge.",
    "Coming back is free.",
    "The return ticket costs nothing.",
    "The journey back is free.",
    "We pay nothing for the return trip.",
    "The way back is free of charge.",
    "The ride back costs nothing.",
    "The return ride is free.",
    "The trip home is free.",
    "Travelling back is free of charge.",
]
FILLERS = [
    f"{who} {what}."
    for who in ("The conductor", "A child", "My neighbour", "The old dog")
    for what in (
        "sleeps by the window",
        "eats an apple",
        "sings a song",
        "reads the map",
        "waits outside",
    )
]


@pytest.fixture(scope="module")
def planted(build):
    random, rows = np.random.default_rng(0), []
    for at in range(240):
        steps, has = random.choice(FILLERS, 9).tolist(), random.random() < 0.4
        if has:
            steps[random.integers(1, 6)] = CAUSE[at % len(CAUSE)]
        answer = 10 if random.random() < (0.85 if has else 0.2) else 20
        reasoning = " ".join([*steps, f"So the answer is {answer}."])
        rows.append(
            {"reasoning": reasoning, "response": str(answer), "model": "ab"[at % 2], "planted": has}
        )
    return build(rows, "planted", expected=10, themes=2)


def with_outcomes(graph, correct):
    inputs = idea_inputs(graph._snapshot)
    traces = replace(inputs.traces, rollouts=inputs.traces.rollouts.assign(correct=correct))
    return explain(replace(inputs, traces=traces), "correct", None)


def test_a_cause_in_a_dozen_wordings_comes_first_and_is_stored(planted):
    [first] = planted.why().head(1).to_dict("records")
    having = planted.traces(where={"planted": True}).rollouts["ordinal"]
    passages = planted.passages(first["idea"])
    assert first["text"] in CAUSE and first["significant"] and first["low"] < 0.65 < first["high"]
    assert set(passages["text"]) <= set(CAUSE) and len(passages) >= 0.8 * len(having)
    assert f"{passages['correct'].sum()} of {len(passages)}, against" in first["finding"]
    stored = planted.query("ideas").set_index("idea")["rollouts"]
    assert stored[first["idea"]] == len(passages) == first["with_rollouts"]
    assert set(planted.query("idea_steps", idea=first["idea"])["text"]) <= set(CAUSE)


def test_shuffled_outcomes_rarely_give_a_finding(planted):
    random, correct = np.random.default_rng(1), planted.traces().rollouts["correct"].to_numpy()
    found = [
        any(each.significant for each in with_outcomes(planted, random.permutation(correct)))
        for _ in range(100)
    ]
    assert sum(found) <= 8


def test_an_outcome_that_goes_with_the_model_alone_gives_no_finding(planted, capsys):
    inputs = idea_inputs(planted._snapshot)
    has = inputs.traces.rollouts["planted"].to_numpy(bool)
    correct = np.random.default_rng(2).random(len(has)) < np.where(has, 0.8, 0.2)
    rollouts = inputs.traces.rollouts.assign(model=np.where(has, "good", "bad"), correct=correct)
    found = explain(
        replace(inputs, traces=replace(inputs.traces, rollouts=rollouts)), "correct", None
    )
    assert not any(each.significant for each in found)
    assert "would probably have shown an idea" in capsys.readouterr().err


@pytest.mark.parametrize("effect", [0.2, 0.4])
def test_the_intervals_of_findings_cover_the_true_effect(effect):
    random, covered = np.random.default_rng(3), []
    for _ in range(120):
        presence = random.random((60, 300)) < 0.4
        hit = random.random(300) < 0.3 + effect * presence[0]
        flat = np.zeros(60)
        candidates = Candidates(sparse.csr_array(presence.astype("f")), flat, flat, flat == 0)
        for best in search(candidates, hit, np.arange(300) % 2).found[:1]:
            true = effect if best.feature == 0 else 0
            covered.append(best.effect.low <= true <= best.effect.high)
    assert len(covered) > 40 and np.mean(covered) >= 0.9


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([{**row, "expected": None} for row in made_up.goats()], "No rollout is graded"),
        (made_up.goats()[:15], "so nothing differs"),
        (made_up.goats()[12:18], "Too few rollouts"),
    ],
)
def test_what_is_missing_is_said_and_routes_and_leanings_come_all_the_same(build, rows, cause):
    graph = build(rows, "lacking", themes=2)
    found = graph.why()
    assert found.empty and cause in found.attrs["notes"][0]
    assert "12" in graph.routes()["answer"].tolist()
    assert graph.leanings()["last"][0] == "12"


def test_routes_are_real_rollouts_cut_down_to_what_tells_them_apart(goats):
    routes, records = goats.routes().set_index("answer"), goats.records()
    assert (
        "We get 3 * 4 = 12." in routes["steps"]["12"]
        and "We get 3 + 4 = 7." in routes["steps"]["7"]
    )
    assert routes["rollouts"][["12", "7"]].tolist() == [20, 19]
    for answer, route in routes.iterrows():
        assert {records[at].answer for at in route["ordinals"]} == {answer}
        assert all(step in records[route["ordinal"]].reasoning for step in route["steps"])


def test_an_ingest_ends_on_its_findings(cli, write):
    path = write(made_up.goats(), "headlines.jsonl")
    outcome = cli(
        "ingest",
        path,
        "--embedder",
        "sentence-transformers/paraphrase-MiniLM-L6-v2",
        "--judge",
        "none",
    )
    assert (
        "20 of 20, against 0 of 19" in outcome.out + outcome.err
        or "0 of 19, against 20 of 20" in outcome.out + outcome.err
    )
    assert "cotgraph why headlines" in outcome.out + outcome.err
    assert "rollout " in cli("why", "headlines").out


def test_the_example_is_explained_by_its_tulips_and_its_bouquets(workspace):
    graph = workspace.ingest(example.ROLLOUTS, "explained", replace=True)
    first, second = graph.why()["text"][:2]
    assert "6 tulips" in first and "each bouquet" in second and "7" in second


def test_a_large_graphs_tables_come_back_from_disk_as_they_were(planted, monkeypatch):
    monkeypatch.setattr(snapshot, "LARGE_STEPS", 0)
    found = []
    for _ in range(2):
        with cotgraph.connect() as fresh:
            found.append([fresh.graph("planted").why(), fresh.graph("planted").compare("planted")])
        monkeypatch.setattr("cotgraph.build.ideas.IdeaSet", None)
    for first, again in zip(*found, strict=True):
        assert len(first) and to_rows(first) == to_rows(again) and first.attrs == again.attrs
        assert first.dtypes.equals(again.dtypes)


def test_a_sentence_its_row_and_its_passages_count_the_same_rollouts(goats):
    """One of the rollouts that add has no answer, and so no part in a finding on `correct`."""
    table = goats.why()
    [finding], row = table.leading, table.iloc[0]
    passages = goats.passages(row["idea"])
    assert passages["ordinal"].tolist() == finding.side.rollouts.tolist()
    assert goats.evidence(finding)["ordinal"].tolist() == finding.side.rollouts.tolist()
    assert f"{passages['correct'].sum()} of {row['with_rollouts']}, against" in row["finding"]
    [adding] = [
        step
        for route in goats.routes().records
        for step in route.along
        if "3 + 4" in step.example and route.columns["answer"] == "7"
    ]
    idea = int(adding.feature.item)
    assert (len(goats.passages(idea)), len(goats.passages(idea, closing=True))) == (19, 20)


def test_bare_answers_take_no_part_and_are_counted(build):
    """Whoever reasons is right half of the time, whatever they say. Bare answers are all wrong."""
    rows = [
        {
            "reasoning": f"{FILLERS[0]} {FILLERS[1 + at % 3]} So the answer is {answer}.",
            "response": answer,
        }
        for at, answer in enumerate(["10", "20"] * 30)
    ]
    rows += [{"reasoning": "Answer: 20", "response": "20"}] * 30
    rows = [row | {"id": str(at)} for at, row in enumerate(rows)]
    graph = build(rows, "bare", expected=10, themes=2)
    found = graph.why()
    assert not found["significant"].any()
    assert any("show none: 30 rollouts" in each for each in found.attrs["notes"])
    assert graph.routes()["rollouts"].sum() == 60


def test_a_number_is_compared_by_its_mean(planted):
    inputs = idea_inputs(planted._snapshot)
    has = inputs.traces.rollouts["planted"].to_numpy(bool)
    random = np.random.default_rng(4)

    def explained(rewards):
        rollouts = inputs.traces.rollouts.assign(reward=rewards)
        return explain(
            replace(inputs, traces=replace(inputs.traces, rollouts=rollouts)), "reward", None
        )

    rewards = 5 * has + random.exponential(3, len(has))
    first = explained(rewards)[0]
    assert first.feature.text in CAUSE and first.outcome == Group("reward")
    assert first.significant and first.effect.low < 5 < first.effect.high
    assert "have a higher reward" in words(first).claim
    by_chance = [explained(random.permutation(rewards)) for _ in range(40)]
    assert sum(each.significant for found in by_chance for each in found[:1]) <= 5


def test_a_feature_that_does_not_fit_is_passed_over_for_the_next():
    random = np.random.default_rng(5)
    presence = random.random((20, 400)) < 0.4
    hit = random.random(400) < 0.05 + 0.5 * presence[0] + 0.35 * presence[1]
    flat = np.zeros(20)
    candidates = Candidates(sparse.csr_array(presence.astype("f")), flat, flat, flat == 0)
    strata = np.zeros(400, int)
    assert [each.feature for each in search(candidates, hit, strata).found[:2]] == [0, 1]
    result = search(replace(candidates, fits=lambda feature: feature != 0), hit, strata)
    assert (result.found[0].feature, result.passed_over) == (1, [0])


def test_a_denial_joins_an_idea_only_where_it_says_the_same(build):
    said = {"The ferry ticket is free.": 10, "The ferry ticket costs nothing.": 10}
    said["The ferry ticket is not free."] = 20
    rows = [
        {
            "id": f"{text}{at}",
            "reasoning": f"{text} {FILLERS[at]} {FILLERS[at + 1]}",
            "response": str(answer),
        }
        for text, answer in said.items()
        for at in range(12)
    ]
    inputs = idea_inputs(build(rows, "denials", expected=10, themes=2)._snapshot)
    groups = [{inputs.steps.texts[at] for at in members} for members in inputs.ideas.members]
    free, nothing, not_free = said
    assert {free, nothing} in groups
    assert all(each == {not_free} for each in groups if not_free in each)
