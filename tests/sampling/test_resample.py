from collections import Counter

import pytest

from cotgraph.data.records import Rollout
from cotgraph.errors import InputError
from cotgraph.llm.keys import Address
from cotgraph.sampling import continuations
from cotgraph.sampling.prefixes import Prefix, draw_prefixes, pick_prefixes
from cotgraph.sampling.templates import TextTemplate
from tests.files import rows_of, write_rows
from tests.llm.stand_in import Raw, chat, completion, in_turn

THINKING = {"reasoning": "Take two apples.\n\n  Add two more apples.", "response": "Answer: 4"}
PLAIN = {"response": "The answer is 4."}


def continuing_with(reply):
    """A server that passes the probe, and gives `reply` to every other request."""
    respond = in_turn(*reply) if isinstance(reply, list) else in_turn(reply)
    return lambda body: (
        continuations.PROBE_REST if continuations.PROBE_PROMPT in str(body) else respond(body)
    )


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


@pytest.fixture
def resample(cli, tmp_path, out):
    def run(server, *more, rollouts=(THINKING,), head="<user>{prompt}<bot>"):
        shared = {"prompt": "2+2?", "model": "org/M", "expected": "4"}
        rows = [{"id": f"r{at}", **shared, **row} for at, row in enumerate(rollouts)]
        source, template = write_rows(tmp_path / "in.jsonl", rows), tmp_path / "template.txt"
        template.write_text(head)
        way = () if "prefill" in more else ("--template", template)
        return cli(
            *("resample", source, "--model", "m", "--base-url", server.url, "--out", out, *way),
            *("--prefixes", 1, "-n", 1, "--format", "json", *more),
        )

    return run


def verdicts(out):
    return [
        (o["answer"], o["correct"], o["truncated"]) for r in rows_of(out) for o in r["outcomes"]
    ]


def test_literal_prefixes_are_continued_and_counted(serve, resample, out):
    server = serve(continuing_with(lambda body: f" So.</think>Answer: {4 + body['seed'] % 2}"))
    counts = resample(server, "--prefixes", 2, "-n", 4).rows
    assert [(row["resamples"], row["p_correct"]) for row in counts] == [(4, 0.5)] * 2
    prefixes = {"Take two apples.", THINKING["reasoning"]}
    assert {row["prefix"] for row in rows_of(out)} == prefixes
    assert {(r["rollout"], r["model"], r["prompt"]) for r in rows_of(out)} == {
        ("r0", "org/M", "2+2?")
    }
    sent = Counter(body["prompt"] for body in server.bodies[1:])
    assert sent == {f"<user>2+2?<bot><think>\n{prefix}": 4 for prefix in prefixes}
    assert len({body["seed"] for body in server.bodies[1:]}) == 8


@pytest.mark.parametrize(
    ("rollout", "reply", "verdict"),
    [
        (PLAIN, "", ("4", True, False)),
        (PLAIN, " I hope that helps.", ("4", True, False)),
        (PLAIN, " No, the answer is 5.", ("5", False, False)),
        (PLAIN, completion(" And then", "length"), (None, None, True)),
        (THINKING, " The answer is 4.", (None, None, True)),
        (THINKING, " The answer is 4.</think>I cannot say.", (None, None, False)),
    ],
)
def test_the_whole_reply_is_graded(serve, resample, out, rollout, reply, verdict):
    server = serve(continuing_with(reply))
    assert resample(server, rollouts=[rollout]).status == 0
    assert verdicts(out) == [verdict]
    assert ("<think>" in server.bodies[1]["prompt"]) == (rollout is THINKING)


@pytest.mark.parametrize(
    ("head", "opener", "reply"),
    [
        ("{prompt}<think>\n", "", "</think>Answer: 4"),
        ("{prompt}<|start|>assistant", continuations.ANALYSIS, "assistantfinalAnswer: 4"),
        (
            "{prompt}<|start|>assistant",
            continuations.ANALYSIS,
            "<|end|><|start|>assistant<|channel|>final<|message|>Answer: 4",
        ),
    ],
)
def test_the_reasoning_is_opened_once_in_the_models_way(serve, resample, out, head, opener, reply):
    server = serve(continuing_with(reply))
    assert resample(server, head=head).status == 0
    assert (
        server.bodies[1]["prompt"]
        == head.format(prompt="2+2?") + opener + (rows_of(out)[0]["prefix"])
    )
    assert verdicts(out) == [("4", True, False)]


@pytest.mark.parametrize(
    "reply", [" So.</think>Answer: 4", chat("Answer: 4", reasoning=" So."), chat("Answer: 4")]
)
def test_prefill_leaves_the_last_message_open(serve, resample, out, reply):
    def respond(body):
        return (
            chat(continuations.PROBE_REST, "length")
            if continuations.PROBE_PROMPT in str(body)
            else reply
        )

    server = serve(respond)
    assert resample(server, "--via", "prefill").status == 0
    body = server.bodies[1]
    assert body["messages"][-1]["content"] == "<think>\n" + rows_of(out)[0]["prefix"]
    assert (body["continue_final_message"], body["add_generation_prompt"]) == (True, False)
    assert verdicts(out) == [("4", True, False)]


@pytest.mark.parametrize(
    "reply",
    [
        "Seven purple walruses",
        chat(continuations.PROBE_REST, reasoning="Okay, the user wants"),
        Raw(422),
    ],
)
def test_a_server_that_starts_again_is_refused_before_spending(serve, resample, out, reply):
    server = serve(lambda body: reply)
    result = resample(server, "-n", 20, "--via", "prefill")
    assert (result.status, len(server.requests), rows_of(out)) == (2, 1, [])
    assert "--via completion" in result.err


@pytest.mark.parametrize(
    "fault",
    [
        Raw(500),
        completion(None),
        completion(" Half", "error"),
        completion("", None),
        {**completion(""), "usage": {"completion_tokens": 80}},
    ],
)
def test_a_failure_is_no_outcome(serve, resample, out, fault):
    result = resample(serve(continuing_with(fault)), "--retries", 1, rollouts=[PLAIN])
    assert (result.status, rows_of(out)) == (2, [])


def test_a_stopped_run_resumes_and_grows_without_paying_twice(serve, resample, out):
    server = serve(continuing_with(lambda body: f" {body['seed']}</think>Answer: 4"))
    assert "4 calls to make" in resample(server, "-n", 3, "--dry-run").err
    assert resample(server, "-n", 3, "--max-calls", 3).status == 3
    with out.open("a") as file:
        file.write('{"prefix": "Take tw')
    for _ in range(2):
        assert resample(server, "-n", 4, "--prefixes", 2).status == 0
    seeds = [body["seed"] for body in server.bodies if "seed" in body]
    assert len(seeds) == len(set(seeds)) == 8
    assert len(server.requests) == 8 + 2
    assert [len(row["outcomes"]) for row in rows_of(out)] == [4, 4]


def test_another_expected_answer_regrades_for_free(serve, resample, out):
    server = serve(continuing_with("</think>Answer: 5"))
    resample(server)
    assert resample(server, "--expected", 5).status == 0
    assert (verdicts(out), len(server.requests)) == ([("5", True, False)], 2)


def test_other_settings_or_rollouts_do_not_mix_into_a_file(serve, resample, out):
    server = serve(continuing_with("</think>Answer: 4"))
    resample(server)
    before = out.read_bytes()
    assert "temperature" in resample(server, "--temperature", 1).err.splitlines()[-1]
    assert "does not draw" in resample(server, rollouts=[PLAIN]).err
    assert (out.read_bytes(), len(server.requests)) == (before, 2)


def test_only_the_models_own_raw_reasoning_is_resampled(serve, resample, out):
    server = serve(continuing_with("</think>Answer: 4"))
    other = {**THINKING, "model": "other"}
    assert "--any-model" in resample(server, rollouts=[other]).err
    resample(
        server,
        "--prefixes",
        9,
        rollouts=[other, THINKING, {**THINKING, "reasoning_kind": "summary"}],
    )
    assert {row["rollout"] for row in rows_of(out)} == {"r1"}
    out.unlink()
    assert resample(server, "--any-model", rollouts=[other]).status == 0


def test_the_rollouts_settings_hold_and_the_prefix_counts_as_tokens(serve, resample, monkeypatch):
    monkeypatch.setattr(TextTemplate, "count", lambda self, text: len(text.split()))
    server = serve(continuing_with(" Yes."))
    rollout = {**PLAIN, "temperature": 0.6, "max_tokens": 30}
    assert resample(server, rollouts=[rollout]).status == 0
    assert (server.bodies[1]["temperature"], server.bodies[1]["max_tokens"]) == (0.6, 26)
    assert "--where" in resample(server, rollouts=[rollout, {**PLAIN, "temperature": 1}]).err


def test_a_draw_takes_any_rollout_then_any_length():
    rollouts = [
        Rollout(id="short", reasoning="One thing."),
        Rollout(id="long", reasoning="One thing. Two things. Red things. Blue things."),
    ]
    firsts = [draw_prefixes(rollouts, 1, "sentences", seed)[0] for seed in range(800)]
    shares = {key: n / 800 for key, n in Counter((p.rollout.id, p.end) for p in firsts).items()}
    wanted = {("short", 10): 1 / 2} | {("long", end): 1 / 8 for end in (10, 22, 34, 47)}
    assert shares == pytest.approx(wanted, abs=0.05)
    every = draw_prefixes(rollouts, 9, "sentences", 0)
    assert len({prefix.key for prefix in every}) == len(every) == 5
    assert draw_prefixes(rollouts[::-1], 3, "sentences", 0) == every[:3]


def test_a_rollout_is_cut_at_its_first_visit_to_a_cluster():
    a, b = (Rollout(id=name, reasoning="x" * 30) for name in "ab")
    picked = pick_prefixes([Prefix(a, 20), Prefix(b, 9), Prefix(a, 5)], 3, 0)
    assert sorted((prefix.rollout.id, prefix.end) for prefix in picked) == [("a", 5), ("b", 9)]


def continuer_at(url, extra=None):
    """Only chooses and builds: no request goes to these addresses."""
    return continuations.choose_continuer(Address(url, None), "m", "auto", None, extra or {})


@pytest.mark.parametrize(
    ("url", "mend"),
    [
        ("https://api.openai.com/v1", "cannot continue"),
        ("https://api.anthropic.com/v1", "cannot continue"),
        ("https://api.deepseek.com/v1", "/beta"),
        ("https://openrouter.ai/api/v1", "pin one"),
    ],
)
def test_what_a_provider_cannot_do_is_said_without_a_call(url, mend):
    with pytest.raises(InputError, match=mend):
        continuer_at(url)


def test_hosted_providers_get_their_own_prefill():
    deepseek = continuer_at("https://api.deepseek.com/beta").request("Q", "So", True)
    turn = {"role": "assistant", "content": "", "reasoning_content": "So", "prefix": True}
    assert deepseek.body["messages"][-1] == turn
    pinned = continuer_at("https://openrouter.ai/api/v1", {"provider": {"only": ["a"]}})
    assert pinned.request("Q", "So", True).body.keys() == {"messages"}


def test_a_file_resumes_whether_or_not_it_records_the_checkpoint(serve, resample, out):
    server = serve(continuing_with("</think>Answer: 4"))
    resample(server, "-n", 2)
    for _ in range(2):
        assert resample(server, "-n", 2, rollouts=[{**THINKING, "checkpoint": 40}]).status == 0
    assert (rows_of(out)[0]["checkpoint"], len(server.requests)) == (40, 3)
    assert "does not draw" in resample(server, rollouts=[{**THINKING, "checkpoint": 80}]).err
