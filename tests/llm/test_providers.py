"""Providers as their docs describe them: no useless reply is bought, and no setting only recorded."""

import pytest

from cotgraph.errors import InputError, ModelError
from cotgraph.llm import providers
from cotgraph.llm.keys import Address
from cotgraph.sampling import continuations
from tests import made_up
from tests.examples import play_model
from tests.files import rows_of
from tests.llm.stand_in import Raw, chat, completion
from tests.sampling.test_resample import continuing_with, out, resample  # noqa: F401  Fixtures.

THINKS = "<think>Two and two.</think>4"


@pytest.fixture
def sample(cli, tmp_path):
    common = ("--prompt", "2+2?", "--model", "m", "-n", 60, "--out", tmp_path / "sampled.jsonl")
    return lambda server, *more: cli("sample", *common, "--base-url", server.url, *more)


def test_a_model_with_no_reasoning_is_paid_for_once(serve, sample):
    server = serve(lambda body: "4")
    assert ("--allow-response" in sample(server).err, len(server.requests)) == (True, 1)
    assert (sample(server, "--allow-response").status, len(server.requests)) == (0, 60)


def test_sampling_stops_when_every_reply_is_cut_off(serve, sample):
    server = serve(lambda body: chat("<think>Two and", "length"))
    assert "were cut off" in sample(server).err and len(server.requests) < 30


def test_a_seed_that_is_rejected_is_neither_sent_again_nor_recorded(serve, sample, tmp_path):
    refusal = Raw(400, {"error": {"message": 'Invalid JSON payload received. Unknown name "seed"'}})
    server = serve(lambda body: refusal if "seed" in body else THINKS)
    assert (sample(server).status, len(server.requests)) == (0, 61)
    assert {row["seed"] for row in rows_of(tmp_path / "sampled.jsonl")} == {None}


def test_a_raw_completion_is_never_left_at_sixteen_tokens(serve, resample):  # noqa: F811
    server = serve(continuing_with(lambda body: completion(" so", "length")))
    outcome = resample(server, "-n", 200)
    assert server.bodies[1]["max_tokens"] >= 512
    assert "so resampling has stopped" in outcome.err and len(server.requests) < 40


def test_a_model_is_opened_with_its_own_tag():
    local = Address("http://127.0.0.1:1/v1", None)
    chosen = continuations.choose_continuer(local, "ByteDance/Seed-OSS-36B", "prefill", None, {})
    assert chosen.request("2+2?", "So", True).opener == "<seed:think>\n"


@pytest.mark.parametrize(
    ("url", "model", "fields"),
    [
        ("http://localhost:11434/v1", "m", {"top_k": 5}),
        ("https://api.deepseek.com", "deepseek-reasoner", {"temperature": 0.6}),
        ("https://api.anthropic.com/v1", "claude", {"reasoning_effort": "high"}),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(url, model, fields):
    with pytest.raises(InputError, match=f"would ignore {next(iter(fields))}"):
        providers.require_honoured(Address(url, None), model, fields)


def test_a_prompt_that_the_server_cut_is_not_used():
    request, address = (
        {"messages": [{"content": "word " * 9000}]},
        Address("http://localhost:11434/v1", None),
    )
    providers.check_reply(address, request, {"usage": {"prompt_tokens": 9010}})
    with pytest.raises(ModelError, match="read only 4,096 tokens"):
        providers.check_reply(address, request, {"usage": {"prompt_tokens": 4096}})


def test_one_moderated_rollout_does_not_end_a_labelling(build, serve, cli):
    graph = build(
        [
            {**row, "reasoning": f"{row['reasoning']} Row {row['id']}."}
            for row in made_up.goats()[:12]
        ],
        "moderated",
    )
    flagged = {
        "error": {
            "code": 403,
            "message": "Your input was flagged",
            "metadata": {"reasons": ["violence"], "flagged_input": "x"},
        }
    }
    server = serve(lambda body: Raw(403, flagged) if "Row r3." in str(body) else play_model(body))
    outcome = cli(
        "label",
        "moderated",
        "checks",
        "--question",
        "Does it check?",
        "--model",
        "m",
        "--base-url",
        server.url,
    )
    assert outcome.status == 0, outcome.err
    assert graph.traces().rollouts["checks"].isna().tolist() == [at == 3 for at in range(12)]
