"""The judge, discovery, labels, names, roles and the llm baseline, against a stand-in."""

import json
import uuid

import pytest

import cotgraph
from cotgraph.errors import ModelError
from cotgraph.llm.endpoint import CallLimitReached
from tests import made_up
from tests.conftest import SMALL_EMBEDDER
from tests.llm.stand_in import Raw, StandIn

SIBLINGS = ["The woman has two brothers.", "The lady has 2 brothers.", "The girl has two brothers."]
APART = {"threshold": 0.999, "judge_threshold": 0.5}


@pytest.fixture
def model():
    """A name that no cache knows."""
    return f"judge-{uuid.uuid4().hex}"


def data_of(body):
    """The quoted data in a prompt."""
    return next(
        json.loads(line)
        for line in body["messages"][0]["content"].split("\n")
        if line.startswith("{")
    )


def answering(function):
    return StandIn(lambda body: json.dumps(function(data_of(body))))


@pytest.fixture
def graph(build):
    return build(made_up.goats(), "asked", themes=3)


def test_verdicts_change_the_graph_and_a_second_run_makes_no_call(build, model):
    rows = [{"prompt": "How many?", "reasoning": text} for text in SIBLINGS]
    with answering(lambda data: {"same": "girl" not in json.dumps(data)}) as server:
        options = {**APART, "judge": model, "endpoint": cotgraph.Endpoint(base_url=server.url)}
        for _ in range(2):
            graph = build(rows, "llm-judged", **options)
            assert set(graph.query("cluster_wordings", cluster=0)["text"]) == set(SIBLINGS[:2])
            assert len(server.requests) == 3
    assert data_of(server.bodies[0])["problem"] == "How many?"
    assert graph.query("verdicts", cluster=0)["judge"].tolist() == [model] * 3


def test_a_failed_verdict_is_an_error_and_a_dry_run_stores_nothing(cli, workspace, model, tmp_path):
    path = tmp_path / "unpaid.jsonl"
    path.write_text("".join(json.dumps({"reasoning": text}) + "\n" for text in SIBLINGS))
    with StandIn(lambda body: Raw(500)) as server:
        command = [
            "ingest",
            path,
            "--embedder",
            SMALL_EMBEDDER,
            "--threshold",
            0.999,
            "--judge-threshold",
            0.5,
        ]
        command += ["--judge", model, "--base-url", server.url, "--retries", 0]
        dry = cli(*command, "--dry-run")
        assert (dry.status, "3 calls to make" in dry.out + dry.err, server.requests) == (
            0,
            True,
            [],
        )
        assert cli(*command).status == 2
    assert "unpaid" not in workspace.graphs()["name"].tolist()


def test_a_dry_run_with_nothing_to_pay_for_stores_nothing_either(cli, workspace, tmp_path):
    path = tmp_path / "free.jsonl"
    path.write_text('{"reasoning": "One step."}\n')
    dry = cli("ingest", path, "--embedder", SMALL_EMBEDDER, "--dry-run")
    assert (dry.status, "0 calls to make" in dry.out + dry.err) == (0, True)
    assert "free" not in workspace.graphs()["name"].tolist()


def test_discovered_cues_go_back_once_for_repair(graph, cli, model, tmp_path):
    def propose(data):
        first = {"multiply": ["all alike", "goats", "We get"], "add": ["never said", "we get"]}
        second = {"multiply": ["all alike"], "add": ["addition", "still dead"]}
        cues = second if "faults" in data else first
        return {
            "strategies": [
                {"id": name, "description": name, "cues": each} for name, each in cues.items()
            ]
        }

    with answering(propose) as server:
        command = ["strategies", "asked", "--discover", "--model", model, "--base-url", server.url]
        outcome = cli(*command, "--out", tmp_path / "cues.json", "--format", "json")
        assert "exists" in cli(*command, "--out", tmp_path / "cues.json").err
    assert [(row["strategy"], row["rollouts"]) for row in outcome.rows] == [
        ("multiply", 20),
        ("add", 20),
    ]
    assert len(server.requests) == 2 and len(data_of(server.bodies[0])["rollouts"]) == 40
    assert set(data_of(server.bodies[1])["faults"]) == {"goats", "We get", "we get", "never said"}
    assert json.loads((tmp_path / "cues.json").read_text())["add"]["cues"] == ["addition"]
    assert "still dead" in outcome.err


def test_a_label_becomes_a_property_to_compare_and_predict(graph, cli, model):
    with answering(
        lambda data: {"evidence": "-", "value": "Yes" if "fingers" in data["reasoning"] else "no"}
    ) as server:
        command = [
            "label",
            "asked",
            "checks",
            "--question",
            "Does it check?",
            "--model",
            model,
            "--base-url",
            server.url,
        ]
        assert cli(*command, "--max-calls", 2).status == 3
        assert "checks" not in graph.traces().properties
        assert [row["value"] for row in cli(*command, "--format", "json").rows] == [
            at % 4 == 0 for at in range(40)
        ]
        assert "--replace" in cli(*command).err
        assert "cannot name a label" in cli(*command[:2], "correct", *command[3:]).err
    assert len(server.requests) == 5  # There are five distinct rollouts.
    assert (
        "Counting on my fingers agrees."
        in graph.compare("checks").query("significant")["text"].tolist()
    )
    assert graph.predict(made_up.CHECK, target="checks")["prediction"][0] == "true"


def test_a_label_that_is_never_readable_stores_nothing(graph, model):
    with (
        answering(lambda data: {"evidence": "-", "value": "perhaps"}) as server,
        pytest.raises(ModelError, match="one of"),
    ):
        graph.label(
            "mood",
            "Mood?",
            model,
            values=["calm", "tense"],
            endpoint=cotgraph.Endpoint(base_url=server.url),
        )
    assert "mood" not in graph.traces().properties


def test_themes_get_names_and_clusters_get_roles(graph, cli, model):
    def reply(data):
        if "themes" in data:
            return {"names": [f"Name {at}" for at in range(len(data["themes"]))]}
        return {"roles": ["check" if "fingers" in step else "other" for step in data["steps"]]}

    with answering(reply) as server:
        options = ["--model", model, "--base-url", server.url, "--format", "json"]
        assert [row["label"] for row in cli("themes", "asked", *options).rows] == [
            "Name 0",
            "Name 1",
            "Name 2",
        ]
        assert cli("roles", "asked", *options).rows[0] == {
            "role": "check",
            "clusters": 1,
            "steps": 10,
        }
    assert graph.traces().clusters.query("role == 'check'")["text"].tolist() == [
        "Counting on my fingers agrees."
    ]


@pytest.mark.parametrize(("method", "shown"), [("llm-0", 0), ("llm", 20), ("llm-all", 39)])
def test_the_llm_baseline_is_the_mean_of_five_calls(goats, model, method, shown):
    chances = iter([0.1, 0.2, 0.3, 0.4, 1.0])
    with answering(lambda data: {"probabilities": [1 - (p := next(chances)), p]}) as server:
        endpoint = cotgraph.Endpoint(base_url=server.url)
        found = goats.predict(
            "The pens are all alike.", method=method, model=model, endpoint=endpoint
        )
    assert found["p_correct"][0] == pytest.approx(0.4)
    assert [len(data_of(body)["examples"]) for body in server.bodies] == [shown] * 5


def test_the_llm_baseline_is_evaluated_and_its_cost_counted_first(goats, cli, model):
    with answering(lambda data: {"probabilities": [0.5, 0.5]}) as server:
        command = [
            "evaluate",
            "goats",
            "--method",
            "llm",
            "--prefixes",
            10,
            "--model",
            model,
            "--base-url",
            server.url,
        ]
        dry = cli(*command, "--dry-run")
        assert not server.requests
        scores = {row["method"]: row["score"] for row in cli(*command, "--format", "json").rows}
    assert scores["llm"] == 0.25
    assert f"{len(server.requests)} calls to make" in dry.out + dry.err


def test_a_study_has_one_limit_of_calls_and_a_judge_is_never_inherited(workspace, model, capsys):
    rows = [
        {"problem": name, "prompt": name, "reasoning": text} for name in "ab" for text in SIBLINGS
    ]
    options = {**APART, "embedder": SMALL_EMBEDDER, "judge": model}
    with answering(lambda data: {"same": False}) as server:
        endpoint = cotgraph.Endpoint(base_url=server.url, max_calls=4)
        with pytest.raises(CallLimitReached):
            workspace.ingest_all(rows, "limit", endpoint=endpoint, **options)
        assert (len(server.requests), "Run the same again" in capsys.readouterr().err) == (4, True)
        workspace.ingest_all(rows, "limit", endpoint=endpoint, **options)
        assert len(server.requests) == 6
    with pytest.raises(cotgraph.CotgraphError, match="Give judge"):
        workspace.ingest([{"reasoning": "More."}], "limit-a", append=True)


def test_an_embedders_key_does_not_follow_a_graph_to_another_address(build, model, monkeypatch):
    monkeypatch.setenv("FIRST_KEY", "for-the-first")
    with (
        StandIn(lambda body: [[1.0, 0.0]] * len(body["input"])) as first,
        StandIn(first.respond) as second,
    ):
        build(
            [{"reasoning": "One."}],
            "moved",
            embedder=f"{first.url}#{model}",
            embedder_key_env="FIRST_KEY",
        )
        build([{"reasoning": "Two."}], "moved", embedder=f"{second.url}#{model}", append=True)
    assert ["for-the-first" in str(server.requests[0].headers) for server in (first, second)] == [
        True,
        False,
    ]
