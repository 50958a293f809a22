import itertools
import signal
import subprocess
import sys
import threading

import pytest

from cotgraph.ingest.read import read
from cotgraph.llm.caller import Caller
from cotgraph.sampling.settings import Sampling
from tests.files import rows_of, write_rows
from tests.llm.stand_in import Raw, chat, in_turn


def thinker(body):
    return chat("The answer is 4.", reasoning=f"Draw {body['seed']}. Two and two.")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


def arguments(server, out, n, *more):
    prompt = () if "--prompts" in more else ("--prompt", "2+2?")
    where = ("--model", "m", "--base-url", server.url, "--out", out)
    return [str(each) for each in ("sample", *prompt, *where, "-n", n, *more)]


def test_rollouts_carry_their_settings_and_can_be_read(serve, cli, out):
    server = serve(thinker)
    settings = ("--temperature", 0.7, "--max-tokens", 50, "--extra", '{"min_p": 0}')
    result = cli(*arguments(server, out, 5, "--expected", 4, *settings, "--format", "json"))
    assert (result.rows[0]["rollouts"], result.rows[0]["distinct"]) == (5, 5)
    assert {(b["temperature"], b["max_tokens"], b["min_p"]) for b in server.bodies} == {
        (0.7, 50, 0)
    }
    [problem] = read(out).problems
    assert [rollout.correct for rollout in problem.rollouts] == [True] * 5
    for rollout in problem.rollouts:
        assert rollout.reasoning == f"Draw {rollout.properties['seed']}. Two and two."
        assert rollout.properties["temperature"] == 0.7
        assert rollout.properties["completion_tokens"] == 1


def test_a_file_of_prompts_goes_to_every_model(serve, cli, out, tmp_path):
    prompts = [{"prompt": "A?", "condition": "cued"}, {"prompt": "B?", "condition": "plain"}]
    path = write_rows(tmp_path / "prompts.jsonl", prompts)
    assert cli(*arguments(serve(thinker), out, 2, "--prompts", path, "--model", "n")).status == 0
    found = sorted((row["model"], row["prompt"], row["condition"]) for row in rows_of(out))
    assert found == sorted([(m, *p.values()) for m in "mn" for p in prompts] * 2)
    assert len({row["seed"] for row in rows_of(out)}) == 8


@pytest.mark.parametrize(
    "fault",
    [
        Raw(500),
        Raw(200, b"<html>Gateway</html>"),
        {"error": {"code": 429, "message": "slow down"}},
        {"choices": [{"finish_reason": "error", "error": {"code": 502}, "message": {}}]},
        {"choices": []},
        chat(""),
        chat(None),
        chat("Half a", "abort"),
    ],
)
def test_a_fault_is_retried_and_never_becomes_a_rollout(serve, cli, out, fault):
    server = serve(lambda body: fault)
    failed = cli(*arguments(server, out, 1, "--retries", 2))
    assert (failed.status, len(server.requests), rows_of(out)) == (2, 3, [])
    server.respond = in_turn(fault, thinker)
    assert cli(*arguments(server, out, 1)).status == 0
    assert [row["response"] for row in rows_of(out)] == ["The answer is 4."]


def test_retry_after_is_obeyed(serve, cli, out, monkeypatch):
    pauses = []
    monkeypatch.setattr(Caller, "_sleep", lambda self, seconds: pauses.append(seconds))
    server = serve(in_turn(Raw(429, headers={"retry-after": 7}), thinker))
    assert cli(*arguments(server, out, 1)).status == 0
    assert pauses == [pytest.approx(7, abs=0.01)]


def test_a_time_out_is_retried_then_reported(serve, cli, out):
    server = serve(None)
    server.respond = server.hang
    failed = cli(*arguments(server, out, 1, "--timeout", 0.2, "--retries", 1, "--max-calls", 1))
    assert failed.status == 3  # The second try is what met the limit.
    failed = cli(*arguments(server, out, 1, "--timeout", 0.2, "--retries", 0))
    assert (failed.status, rows_of(out)) == (2, [])
    assert "--timeout" in failed.err


@pytest.mark.parametrize("refusal", [Raw(401), {"error": {"code": 401, "message": "No."}}])
def test_a_wrong_key_stops_at_once(serve, cli, out, monkeypatch, refusal):
    monkeypatch.setenv("MY_KEY", "wrong")
    server = serve(lambda body: refusal)
    result = cli(*arguments(server, out, 50, "--api-key-env", "MY_KEY", "--concurrency", 2))
    assert result.status == 2
    assert "MY_KEY" in result.err
    assert len(server.requests) <= 2


def test_replies_under_way_are_kept_when_the_run_stops(serve, cli, out, monkeypatch):
    callers, both = [], threading.Barrier(2, timeout=60)
    run = Caller.run
    monkeypatch.setattr(
        Caller, "run", lambda self, *rest, **more: callers.append(self) or run(self, *rest, **more)
    )

    def respond(body):
        if both.wait():
            return Raw(402)
        callers[0]._halt.wait(60)
        return thinker(body)

    result = cli(*arguments(serve(respond), out, 9, "--concurrency", 2, "--allow-response"))
    assert (result.status, len(rows_of(out))) == (2, 1)


def test_a_reply_that_was_cut_off_is_a_truncated_rollout(serve, cli, out):
    server = serve(in_turn(chat("It is 4, or", "length"), "<think>It is 4, or"))
    assert cli(*arguments(server, out, 2, "--allow-response")).status == 0
    assert [(r.truncated, r.answer) for r in read(out).problems[0].rollouts] == [(True, None)] * 2


@pytest.mark.parametrize(("ending", "saved"), [(signal.SIGKILL, 5), (signal.SIGINT, 7)])
def test_a_run_that_is_ended_midway_resumes_to_exactly_n(serve, cli, out, ending, saved):
    count, stuck, release = itertools.count(1), threading.Event(), threading.Event()

    def respond(body):
        if (number := next(count)) == 7:
            stuck.set()
        if number > 5:
            release.wait(120)
        return thinker(body)

    server = serve(respond)
    command = [sys.executable, "-m", "cotgraph", *arguments(server, out, 12, "--concurrency", 2)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert stuck.wait(120)
            assert "Another run" in cli(*arguments(server, out, 12)).err
            process.send_signal(ending)
            next((line for line in process.stderr if "under way" in line), None)
        finally:
            release.set()
    assert len(rows_of(out)) == saved
    assert cli(*arguments(server, out, 12)).status == 0
    rows = rows_of(out)
    assert len(rows) == len({row["id"] for row in rows}) == len({row["seed"] for row in rows}) == 12
    assert len(server.requests) == 7 + 12 - saved


@pytest.mark.parametrize(("lost", "calls"), [(1, 3), (30, 4)])
def test_a_half_written_last_line_is_mended(serve, cli, out, lost, calls):
    server = serve(thinker)
    cli(*arguments(server, out, 2))
    out.write_bytes(out.read_bytes()[:-lost])
    assert cli(*arguments(server, out, 3)).status == 0
    assert (len({row["id"] for row in rows_of(out)}), len(server.requests)) == (3, calls)


@pytest.mark.parametrize("change", [("--temperature", 1), ("--seed", 1), ("--expected", 5)])
def test_other_settings_do_not_mix_into_a_file(serve, cli, out, change):
    server = serve(thinker)
    cli(*arguments(server, out, 1))
    result = cli(*arguments(server, out, 2, *change))
    assert (result.status, len(server.requests)) == (2, 1)
    assert change[0].lstrip("-") in result.err


@pytest.mark.parametrize("content", ["my notes", '{"response": "4"}\n{"id": "a', "[1]\n"])
def test_a_file_that_sample_did_not_make_is_left_alone(serve, cli, out, content):
    out.write_text(content)
    assert cli(*arguments(serve(thinker), out, 1)).status == 2
    assert out.read_text() == content


def test_a_dry_run_and_a_limit_end_cleanly(serve, cli, out):
    server = serve(thinker)
    dry = cli(*arguments(server, out, 5, "--max-tokens", 100, "--dry-run"))
    assert (dry.status, out.exists(), server.requests) == (0, False, [])
    limited = cli(*arguments(server, out, 5, "--max-tokens", 100, "--max-calls", 2))
    assert (limited.status, len(rows_of(out)), len(server.requests)) == (3, 2, 2)
    assert "again" in limited.err
    dry = cli(*arguments(server, out, 5, "--max-tokens", 100, "--dry-run"))
    assert "3 calls to make, 2 already paid for" in dry.err
    assert "at most 300" in dry.err


def test_a_server_that_does_not_sample_is_pointed_out(serve, cli, out):
    assert (
        "seems not to sample"
        in cli(*arguments(serve(lambda body: "4"), out, 3, "--allow-response")).err
    )


def test_any_text_survives_the_file(serve, cli, out):
    text = "四\u2028\ud83d 4"
    assert cli(*arguments(serve(lambda body: text), out, 1)).status == 0
    assert rows_of(out)[0]["response"] == text


@pytest.mark.parametrize(
    "lines", ["", "{", '{"text": "A?"}', '{"prompt": "A?", "answer": 4}', '{"prompt": "A?"}\n' * 2]
)
def test_a_bad_file_of_prompts_costs_nothing(serve, cli, out, tmp_path, lines):
    server, path = serve(thinker), tmp_path / "prompts.jsonl"
    path.write_text(lines)
    assert cli(*arguments(server, out, 1, "--prompts", path)).status == 2
    assert server.requests == []


def test_openai_gets_its_own_name_for_the_token_limit():
    assert Sampling(max_tokens=9).request("api.openai.com") == {"max_completion_tokens": 9}


@pytest.mark.parametrize("extra", ["", "[1]", "{min_p: 0}"])
def test_extra_fields_must_be_a_json_object(cli, serve, tmp_path, extra):
    where = (
        "--model",
        "m",
        "--base-url",
        serve(lambda body: "5").url,
        "--out",
        tmp_path / "o.jsonl",
    )
    refused = cli("sample", "--prompt", "Add.", "-n", 1, *where, "--extra", extra)
    assert (refused.status, "--extra takes a JSON object" in refused.err) == (2, True)
