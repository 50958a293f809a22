"""Providers as their docs describe them: no useless reply is bought, and no setting only recorded."""

import pytest

from cotgraph.data.records import Rollout
from cotgraph.errors import InputError, ModelError
from cotgraph.llm import providers
from cotgraph.llm.caller import Caller
from cotgraph.llm.client import only_reply
from cotgraph.llm.endpoint import Endpoint
from cotgraph.llm.keys import Address
from cotgraph.llm.replies import parse_replies
from cotgraph.sampling import continuations
from cotgraph.sampling.settings import Sampling, inherited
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


def test_a_server_that_does_not_sample_is_not_paid_to_the_end(serve, sample, resample):  # noqa: F811
    reply = "Two and two again. " * 20 + "</think>Answer: 4"
    server = serve(continuing_with(reply))
    assert "the run has stopped" in sample(server).err
    assert "the run has stopped" in resample(server, "-n", 60).err
    assert len(server.requests) < 60
    assert sample(server, "--no-probe").status == 0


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


def test_deepseek_applies_a_temperature_only_with_thinking_off():
    address = Address("https://api.deepseek.com", None)
    off = {"temperature": 0.6, "thinking": {"type": "disabled"}}
    providers.require_honoured(address, "deepseek-v4-pro", off)
    with pytest.raises(InputError, match="would ignore temperature"):
        providers.require_honoured(address, "deepseek-v4-pro", {"temperature": 0.6})


def test_a_recorded_temperature_that_deepseek_ignored_is_not_inherited():
    recorded = {"server": "api.deepseek.com", "temperature": 0.6, "max_tokens": 900}
    rollout = Rollout(reasoning="Hm.", response="4", model="deepseek-v4-pro", properties=recorded)
    assert inherited(Sampling(), [rollout]) == Sampling(max_tokens=900)


@pytest.mark.parametrize(
    ("fingerprint", "words", "context", "cut"),
    [
        ("fp_ollama", 9000, 4096, True),
        ("fp_ollama", 4300, 4096, True),
        ("fp_ollama", 2047, 4096, False),
        ("fp_ollama", 9000, 32768, False),
        ("fp_other", 2047, 32768, False),
        ("fp_other", 4096, 32768, False),
    ],
)
def test_a_reply_is_refused_only_if_its_prompt_was_cut(serve, fingerprint, words, context, cut):
    def respond(body):
        read = min(len(body["messages"][0]["content"].split()), context)
        return {**chat("4"), "system_fingerprint": fingerprint, "usage": {"prompt_tokens": read}}

    caller = Caller(Endpoint(base_url=serve(respond).url))
    request = {"messages": [{"role": "user", "content": "considerable " * words}]}
    if cut:
        with pytest.raises(ModelError, match="read only 4,096 tokens"):
            caller.post("/chat/completions", request, only_reply)
    else:
        assert caller.post("/chat/completions", request, only_reply).response == "4"


def on_bedrock(**reasoning):
    parts = [{"reasoningContent": {"reasoningText": {"text": "Hm.", **reasoning}}}, {"text": "4"}]
    return {"output": {"message": {"content": parts}}, "stopReason": "end_turn"}


def routed(model, form="unknown"):
    details = [{"type": "reasoning.text", "text": "Hm.", "format": form}]
    return {**chat("4", reasoning="Hm.", reasoning_details=details), "model": model}


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (on_bedrock(signature="abc"), "summary"),
        (on_bedrock(), None),
        ({**on_bedrock(signature="abc"), "model": "us.anthropic.claude-3-7-sonnet-v1:0"}, None),
        (routed("us.anthropic.claude-sonnet-4-20250514-v1:0"), "summary"),
        (routed("google/gemini-2.5-pro"), "summary"),
        (routed("my-alias", "google-gemini-v1"), "summary"),
        (routed("openai/gpt-5-mini"), "summary"),
        (chat("<thought>Hm.</thought>4", extra_content={"google": {"thought": True}}), "summary"),
        (routed("anthropic/claude-3.7-sonnet", "anthropic-claude-v1"), None),
        (routed("openai/gpt-oss-120b"), None),
        (routed("google/gemma-4-31b-it"), None),
        (routed("someone/Qwen3-14B-Claude-Distill"), None),
    ],
)
def test_a_summary_is_marked_whoever_passes_it_on(body, kind):
    [reply] = parse_replies(body)
    assert (reply.reasoning, reply.properties.get("reasoning_kind")) == ("Hm.", kind)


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
