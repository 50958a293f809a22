"""`pivot` and `confirm`, against a stand-in whose chance of a right answer is known."""

import random
import threading

import numpy as np
import pytest

import cotgraph
from benchmarks.pivot import simulate
from cotgraph.findings.causes import causal_effect
from cotgraph.llm.endpoint import DryRun
from tests import made_up
from tests.files import rows_of
from tests.llm.stand_in import StandIn, completion
from tests.sampling.test_resample import continuing_with


def model(chance):
    def respond(body):
        draw, own = random.Random(body["seed"]).random(), chance(body["prompt"])
        if own is None:
            return completion(" And so on", "length")
        return f" So it is.</think>Answer: {12 if draw < own else 7}"

    return StandIn(continuing_with(respond))


def after_the_tool(prompt):
    return 0.9 if "Multiplication is the tool" in prompt else 0.2


@pytest.fixture
def graph(build):
    return build(made_up.goats()[:39], "resampled-goats", themes=2)


@pytest.fixture
def how(tmp_path):
    (template := tmp_path / "template.txt").write_text("{prompt}")
    return lambda server, **limits: {
        "model": "big",
        "out": tmp_path / "out.jsonl",
        "template": str(template),
        "endpoint": cotgraph.Endpoint(base_url=server.url, **limits),
    }


def test_a_pivot_is_found_within_the_budget_and_a_larger_one_builds_on_it(graph, how, workspace):
    with model(after_the_tool) as server:
        with pytest.raises(DryRun) as plan:
            graph.pivot(0, budget=200, **how(server, dry_run=True))
        assert (plan.value.calls, len(server.requests)) == (200, 0)
        graph.pivot(0, budget=200, **how(server))
        assert len(server.requests) == 200
        [found] = graph.pivot(0, budget=300, **how(server)).query("confirmed").to_dict("records")
        assert len(server.requests) == 300
    assert (found["step"], found["text"], len(found["other_rollouts"])) == (
        2,
        "Multiplication is the tool here.",
        19,
    )
    assert found["low"] < 0.7 < found["high"]
    curve = graph.curve(0)
    assert curve["rate"][2] < 0.4 < 0.7 < curve["rate"][3] and curve["continuations"].sum() == 299
    for more in ({}, {"rebuild": True}):
        workspace.ingest(
            [{**made_up.goats()[39], "id": str(more)}], graph.name, append=True, **more
        )
        assert (
            graph.curve(0).equals(curve) and graph.query("prefixes")["continuations"].sum() == 299
        )
    assert len(graph.records()) == 41
    assert graph.query("jumps")["ordinal"][0] == 0


def test_a_curve_is_of_one_model(graph, how, tmp_path):
    other = tmp_path / "other.jsonl"
    with model(after_the_tool) as server:
        graph.pivot(0, budget=200, **how(server))
    with model(lambda prompt: 0) as server:
        options = how(server) | {"model": "small", "out": other, "any_model": True}
        assert not graph.pivot(0, budget=100, **options)["confirmed"].any()
    assert graph.curve(0)["continuations"].sum() == 199 and graph.pivots(0)["model"][0] == "big"
    assert graph.curve(0, file=other)[["continuations", "hits"]].sum().tolist() == [99, 0]


def test_a_jump_that_comes_from_unanswered_continuations_is_called_that(graph, how):
    with model(lambda prompt: None if "3 * 4" in prompt else 1) as server:
        found = graph.pivot(0, budget=200, **how(server)).iloc[0]
    assert found["from_unanswered"] and "the jump comes only from those" in found["finding"]


def test_a_stopped_run_goes_on(graph, how):
    with model(after_the_tool) as server:
        with pytest.raises(cotgraph.CotgraphError):
            graph.pivot(0, budget=120, **how(server, max_calls=50))
        assert sum(len(row["outcomes"]) for row in rows_of(how(server)["out"])) == 49
        graph.pivot(0, budget=120, **how(server))
        assert len(server.requests) == 120


@pytest.mark.parametrize("verdict", ["confirmed", "refuted"])
def test_why_marks_a_finding_by_its_resampling(graph, how, verdict):
    first = graph.why().iloc[0]
    rates = (0.2, 0.9) if first["effect"] > 0 else (0.9, 0.2)
    assert first["cause"] == "open"
    with model(lambda prompt: rates[verdict == "confirmed" and first["text"] in prompt]) as server:
        found = graph.confirm(first["idea"], budget=300, **how(server)).iloc[0]
        assert len(server.requests) == 300
    assert found["low"] < (rates[1] - rates[0] if verdict == "confirmed" else 0) < found["high"]
    assert found["cause"] == graph.why()["cause"][0] == verdict


def test_flat_curves_rarely_confirm_and_jumps_are_covered():
    draws = np.random.default_rng(0)
    assert sum(simulate(np.full(30, 0.5), 400, draws)["confirmed"].any() for _ in range(40)) <= 3
    curve = np.where(np.arange(30) > 11, 0.75, 0.25)
    runs = [simulate(curve, 400, draws).query("confirmed") for _ in range(30)]
    covered = [
        row.low <= 0.5 * (row.step == 11) <= row.high for run in runs for row in run.itertuples()
    ]
    assert len(covered) >= 24 and np.mean(covered) >= 0.9


@pytest.mark.parametrize("effect", [0, 0.3])
def test_the_interval_of_a_causal_effect_covers_it(effect):
    draws, covered = np.random.default_rng(1), []
    for _ in range(300):
        chances = draws.uniform(0.1, 0.6, (10, 1)) + np.array([0, effect])
        found = causal_effect(draws.binomial(8, chances).astype(float), np.full((10, 2), 8.0))
        covered.append(found.low <= effect <= found.high)
    assert np.mean(covered) >= 0.93


def test_a_step_that_the_model_would_say_anyway_is_not_refuted(graph, how):
    first = graph.why().iloc[0]
    with StandIn(continuing_with(f" {first['text']}</think>Answer: 12")) as server:
        found = graph.confirm(first["idea"], budget=300, **how(server)).iloc[0]
    assert (found["cause"], found["said_anyway"], graph.why()["cause"][0]) == ("open", 1, "open")


def by_the_step(first, before, after):
    """A model that the step of a finding moves from one chance to the other, the way of the finding."""
    if first["effect"] < 0:
        before, after = 1 - before, 1 - after
    return model(lambda prompt: after if first["text"] in prompt else before)


def test_a_cause_belongs_to_the_model_that_it_was_measured_on(graph, how, tmp_path):
    first = graph.why().iloc[0]
    with by_the_step(first, 0.1, 0.9) as server:
        assert graph.confirm(first["idea"], budget=300, **how(server))["cause"][0] == "confirmed"
    of_small = graph.why(where={"model": "small"}).iloc[0]
    assert (of_small["idea"], of_small["cause"]) == (first["idea"], "open")
    with by_the_step(first, 0.1, 0.1) as server:
        small = how(server) | {"model": "small", "out": tmp_path / "small.jsonl"}
        found = graph.confirm(first["idea"], budget=300, **small).iloc[0]
    assert (found["cause"], found["continuations"], found["model"]) == ("refuted", 299, "small")
    causes = [
        graph.why(where=where)["cause"][0] for where in ({"model": "big"}, {"model": "small"}, None)
    ]
    assert causes == ["confirmed", "refuted", "open"]
    assert all(f"continued by {name}" in graph.why()["finding"][0] for name in ("big", "small"))


def test_other_settings_neither_replace_a_test_nor_join_it(graph, how, tmp_path):
    first, verdicts = graph.why().iloc[0], []
    for temperature, after in ((0.5, 0.9), (1.0, 0.1)):
        with by_the_step(first, 0.1, after) as server:
            options = how(server) | {"out": tmp_path / f"{temperature}.jsonl"}
            sampling = cotgraph.Sampling(temperature=temperature)
            verdicts += [
                *graph.confirm(first["idea"], budget=200, sampling=sampling, **options)["cause"]
            ]
    assert verdicts == ["confirmed", "refuted"]
    assert [test.columns["cause"] for test in graph.why().records[0].along] == verdicts
    assert graph.query("prefixes")["continuations"].sum() == 2 * 199


def test_a_test_that_store_format_2_holds_counts_and_can_be_added_to(graph, how, workspace):
    first = graph.why().iloc[0]
    with by_the_step(first, 0.1, 0.9) as server:
        graph.confirm(first["idea"], budget=200, **how(server))
        with workspace.database.session() as session:
            cypher = "MATCH (:Rollout {graph: $name})-->(p:Prefix) REMOVE p.settings, p.seed"
            session.run(cypher, name=graph.name).consume()
        older = workspace.graph(graph.name)
        assert older.why()["cause"][0] == "confirmed"
        older.confirm(first["idea"], budget=300, **how(server))
    assert older.query("prefixes")["continuations"].sum() == 299


def test_a_cause_belongs_to_the_prompt_that_it_was_measured_on(build, how):
    rows = [
        row | {"prompt": row["prompt"] + " Be brief."} if row["even"] else row
        for row in made_up.goats()[:39]
    ]
    graph = build(
        [row | {"model": "big", "problem": "goats"} for row in rows], "prompted", themes=2
    )
    first = graph.why().iloc[0]
    with by_the_step(first, 0.1, 0.9) as server:
        found = graph.confirm(first["idea"], budget=200, **how(server))
    [prompt] = {row["prompt"] for row in rows_of(how(server)["out"])}
    assert found["cause"][0] == "confirmed" and "one prompt" in " ".join(found.attrs["notes"])
    causes = {even: graph.why(where={"even": even})["cause"][0] for even in (True, False)}
    assert causes == {"brief" in prompt: "confirmed", "brief" not in prompt: "open"}


@pytest.mark.parametrize("command", ["pivot", "confirm", "resample"])
def test_a_rebuild_during_a_run_loses_nothing(graph, how, workspace, command):
    first, build, once = graph.why().iloc[0], graph.version, threading.Lock()

    def chance(prompt):
        if once.acquire(blocking=False):
            workspace.ingest([made_up.goats()[39]], graph.name, append=True, rebuild=True)
        return after_the_tool(prompt)

    with model(chance) as server:
        if command == "pivot":
            assert graph.pivot(0, budget=200, **how(server))["confirmed"].any()
            assert graph.pivots(0)["confirmed"].any()
        elif command == "confirm":
            assert (
                graph.confirm(first["idea"], budget=200, **how(server))["continuations"][0] == 199
            )
            assert "As a cause" in graph.why()["finding"][0]
        else:
            cotgraph.resample(graph, prefixes=5, n=4, **how(server))
    assert graph.version != build and len(graph.records()) == 40
    assert graph.query("prefixes")["continuations"].sum() == len(server.requests) - 1


@pytest.mark.parametrize("direction", [1, -1])
def test_the_interval_of_a_causal_effect_stays_within_what_is_possible(direction):
    hits = np.array([[0, 4], [0, 4], [1, 2]], float)[:, ::direction]
    found = causal_effect(hits, np.full((3, 2), 4.0))
    assert (found.value, max(found.high, -found.low)) == (direction * 0.75, 1)
