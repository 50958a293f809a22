"""The logs of agent harnesses, and the hints of refusals."""

import json
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cotgraph.errors import InputError
from cotgraph.ingest.read import read
from tests.ingest.read.support import cases, refusal, rollouts

LONG = "Lima is in Peru. " * 40


def said(role, content, **others):
    return {"role": role, "content": content, **others}


def kinds(rollout):
    return [part.kind for part in rollout.parts]


ANTHROPIC = {
    "type": "message",
    "role": "assistant",
    "stop_reason": "end_turn",
    "content": [
        {"type": "text", "text": "I will search."},
        {"type": "server_tool_use", "id": "1", "name": "web_search", "input": {"query": "Lima"}},
        {"type": "web_search_tool_result", "tool_use_id": "1", "content": [{"title": LONG}]},
        {"type": "text", "text": "The answer is Peru."},
    ],
}
RESPONSES = {
    "object": "response",
    "status": "completed",
    "output": [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "I will search."}]},
        {"type": "web_search_call", "status": "completed", "action": {}, "results": [LONG]},
        said("assistant", [{"type": "output_text", "text": "The answer is Peru."}], type="message"),
    ],
}


@pytest.mark.parametrize("reply", [ANTHROPIC, RESPONSES], ids=["anthropic", "responses"])
def test_the_answer_after_a_hosted_tool_stands_and_the_result_is_kept_whole(reply):
    [found] = rollouts({"prompt": "Where is Lima?", "expected": "Peru", "response": reply})
    assert (found.response, found.correct) == ("The answer is Peru.", True)
    assert kinds(found) == ["text", "action", "result", "text"]
    assert LONG in found.results[0] and LONG not in found.reasoning
    labels = {"parts": json.dumps(found.parts), "results": list(found.results)}
    assert rollouts({**found.flat(), "cotgraph": labels}) == [found]


def test_a_reply_that_pauses_after_a_hosted_tool_is_cut_off():
    paused = {**ANTHROPIC, "content": ANTHROPIC["content"][:3], "stop_reason": "pause_turn"}
    [found] = rollouts({"response": paused})
    assert (found.response, found.truncated) == ("", True)


def test_verifiers_cut_off_and_crashed_rollouts_are_not_wrong():
    turns = [said("assistant", "Hm."), said("user", "Go on."), said("assistant", "5")]
    row = {"example_id": 0, "prompt": "Sum?", "completion": turns, "answer": "4", "reward": 0.0}
    row |= {"correct_answer": 0.0, "is_truncated": False, "error": None}
    reading = read([row, {**row, "is_truncated": True}, {**row, "error": {"error": "Timeout"}}])
    [problem] = reading.problems
    assert [(r.correct, r.truncated) for r in problem.rollouts] == [(False, False), (None, True)]
    assert (problem.expected, reading.refused) == ("4", {"failed call": 1})
    for name in ("solved", "judge_reward"):
        [named] = rollouts({**row, name: 1}, columns={"correct": name, "expected": "answer"})
        assert (named.correct, named.expected) == (True, "4")


def episode(reason="stop", **others):
    messages = [said("user", "1+1?"), said("assistant", "2"), said("user", "2+2?")]
    nodes = [{"message": each, "sampled": False} for each in messages]
    nodes[1]["parent"] = 0
    nodes[2]["parent"] = 1
    for text in ("An attempt that was dropped.", "4"):
        message = said("assistant", text, reasoning_content="Two twos.")
        nodes.append({"parent": 2, "message": message, "sampled": True})
    right = float(reason == "stop")
    trace = {
        "nodes": nodes,
        "calls": [{"model": "m", "finish_reason": reason}],
        "rewards": {
            "correct": {"score": right, "weight": 1},
            "format": {"score": 1, "weight": 0.25},
        },
        "ok": True,
    }
    task = {"type": "Sums", "data": {"idx": 0, "prompt": "2+2?", "answer": "4"}}
    return {"task": task, "traces": [trace | others], "run": {"work": {"step": 7}}}


def test_verifiers_folder_of_traces(write):
    crashed = episode(ok=False, errors=[{"type": "SandboxError", "message": "gone"}])
    folder = write([episode(), episode("length"), crashed], "out/traces.jsonl").parent
    write('{"env": "sums", "avg_reward": 0.5}', "out/summary.json")
    reading = read(folder)
    whole, cut = reading.problems[0].rollouts
    assert (whole.reasoning, whole.response, whole.correct) == ("Two twos.", "4", True)
    assert (whole.model, whole.checkpoint, whole.properties["reward"]) == ("m", 7, 1.25)
    assert whole.prompt == "user: 1+1?\n\nassistant: 2\n\nuser: 2+2?"
    assert (cut.truncated, cut.correct, reading.refused) == (True, None, {"failed call": 1})


def test_a_trace_with_a_broken_link_is_refused_rather_than_read_without_its_prompt():
    broken = episode()
    broken["traces"][0]["nodes"][-1]["parent"] = "2"
    assert "is no earlier node's index" in refusal(broken)


def test_tau_benchs_domains_do_not_share_a_task():
    rows = [
        {"task_id": 0, "reward": 1, "traj": [said("system", title), said("assistant", "Done.")]}
        for title in ("# Airline Agent Policy", "# Retail agent policy")
    ]
    assert [each.name for each in read(rows).problems] == ["airline-task-0", "retail-task-0"]


def test_tau2_keeps_only_what_the_agent_did_and_saw():
    call = {"id": "c", "name": "reboot", "arguments": {}}
    messages = [
        said("assistant", "Hi!"),
        said("user", "No signal."),
        said("assistant", None, tool_calls=[{**call, "name": "line_status"}]),
        said("tool", "No such line.", id="c", error=True, requestor="assistant"),
        said("assistant", "Please reboot."),
        said("user", None, tool_calls=[call]),
        said("tool", "Rebooted.", id="c", requestor="user"),
    ]
    run = {"task_id": "0", "reward_info": {"reward": 0.0}, "messages": messages}
    endings = ("user_stop", "max_steps", "infrastructure_error")
    info = {"environment_info": {"domain_name": "telecom"}}
    reading = read(
        {"info": info, "simulations": [run | {"termination_reason": e} for e in endings]}
    )
    [problem] = reading.problems
    assert (problem.name, reading.refused) == ("telecom-task-0", {"failed call": 1})
    assert [each.correct for each in problem.rollouts] == [False, None]
    assert kinds(problem.rollouts[0]) == ["action", "error", "text"]
    assert problem.rollouts[0].results == ("No such line.",)


@pytest.mark.parametrize("name", ["systemInstruction", "system_instruction"])
def test_geminis_system_instruction_is_part_of_the_prompt(name):
    request = {name: {"parts": [{"text": "Be brief."}]}}
    request["contents"] = [{"role": "user", "parts": [{"text": "2+2?"}]}]
    turn = {"role": "model", "parts": [{"text": "4"}]}
    logged = {"request": request, "response": {"candidates": [{"content": turn}]}}
    for row in (logged, {**request, "contents": [*request["contents"], turn]}):
        assert rollouts(row)[0].prompt == "system: Be brief.\n\nuser: 2+2?"


def mini_swe(status):
    return [
        said("user", "Mend the tests."),
        said("assistant", "I run them.\n\n```bash\npytest\n```"),
        said(
            "user", f"<returncode>{status}</returncode>\n<output>\nError count: {status}\n</output>"
        ),
    ]


@pytest.mark.parametrize(("status", "kind"), [(0, "result"), (1, "error")])
def test_mini_swe_agents_commands_are_actions_and_their_status_decides(write, status, kind):
    [bare] = rollouts(write(json.dumps(mini_swe(status), indent=1), "a.traj.json"))
    messages = [
        said("user", "Mend the tests."),
        said("assistant", "I run them.", extra={"actions": [{"command": "pytest"}]}),
        said("user", f"Error count: {status}\n", extra={"returncode": status}),
        said("exit", "LimitsExceeded"),
    ]
    info = {"exit_status": "LimitsExceeded", "config": {"model": {"model_name": "m"}}}
    [whole] = rollouts(
        {"trajectory_format": "mini-swe-agent-1.1", "messages": messages, "info": info}
    )
    assert kinds(bare) == ["text", "action", kind] and 'bash(command="pytest")' in bare.reasoning
    assert (whole.reasoning, whole.truncated, whole.model) == (bare.reasoning, True, "m")


def test_opentelemetrys_messages_and_spans():
    def turn(role, *parts):
        return {"role": role, "parts": list(parts)}

    asked = [
        turn("user", {"type": "text", "content": "Where is Lima?"}),
        turn("assistant", {"type": "tool_call", "id": "1", "name": "search", "arguments": {}}),
        turn("tool", {"type": "tool_call_response", "id": "1", "response": LONG}),
    ]
    reply = turn(
        "assistant",
        {"type": "reasoning", "content": "It says so."},
        {"type": "text", "content": "Peru"},
    )
    [whole] = rollouts({"messages": [*asked, reply]})
    assert (whole.prompt, whole.response, whole.results) == ("Where is Lima?", "Peru", (LONG,))
    attributes = {"gen_ai.input.messages": asked[:1], "gen_ai.output.messages": json.dumps([reply])}
    [span] = rollouts({"name": "chat", "attributes": attributes})
    assert (span.prompt, span.reasoning, span.response) == ("Where is Lima?", "It says so.", "Peru")


def test_a_harbor_job_is_read_as_it_is(write):
    [case] = [each for each in cases("files") if "ATIF" in each["kind"]]
    outcomes = [(1, None), (0, None), (0, "AgentTimeoutError"), (0, "EnvironmentStartTimeoutError")]
    for number, (reward, exception) in enumerate(outcomes):
        result = {"task_name": "count", "verifier_result": {"rewards": {"reward": reward}}}
        result["exception_info"] = exception and {"exception_type": exception}
        write(json.dumps(result), f"job/count__{number}/result.json")
        write(case["content"], f"job/count__{number}/agent/trajectory.json")
        write([{"response": "A copy."}], f"job/count__{number}/agent/episode-0/debug.json")
    reading = read(write('{"n_total_trials": 4}', "job/result.json").parent)
    [problem] = reading.problems
    assert (problem.name, reading.refused) == ("count", {"failed call": 1})
    assert [each.correct for each in problem.rollouts] == [True, False, None]


def test_evalscopes_predictions_are_joined_with_their_reviews(write):
    prediction, review = (
        json.loads(each["content"]) for each in cases("files") if "evalscope" in each["kind"]
    )
    write([prediction], "out/predictions/m/sums.jsonl")
    write([review], "out/reviews/m/sums.jsonl")
    report = write('{"name": "m@sums", "score": 1.0}', "out/reports/m/sums.json")
    [found] = rollouts(report.parents[2])
    assert (found.prompt, found.reasoning, found.correct) == ("What is 8 + 7?", "Five fours.", True)


def test_a_folder_of_nothing_but_side_files_says_what_they_lack(write):
    folder = write('{"words": "Six twos make twelve."}', "out/a.json").parent
    assert "--column reasoning=words" in refusal(folder)


def test_a_message_a_row_gives_a_rollout_a_conversation(write):
    turns = [said("user", "2+2?"), said("assistant", "4")]
    rows = [{"conversation_id": number, **turn} for turn in turns for number in range(3)]
    for source in (write(rows), pd.DataFrame(rows), [said("system", "Add."), *turns] * 3):
        assert [each.response for each in rollouts(source)] == ["4"] * 3
    assert "--column" not in refusal(write(pd.DataFrame(rows).to_csv(), "a.csv"))


THOUGHT = "Six twos make twelve."
SYSTEM = "You are a careful assistant who thinks at length before each reply."


@pytest.mark.parametrize(
    "row",
    [
        {"system_prompt": SYSTEM, "said": THOUGHT},
        {"task_description": SYSTEM, "result": {"model_words": THOUGHT}},
        {"notes": SYSTEM, "scratch_thinking": THOUGHT},
        {"log": [{"speaker": "user", "text": SYSTEM}, {"speaker": "agent", "text": THOUGHT}]},
        {"events": [{"type": "human", "content": SYSTEM}, {"type": "ai", "content": THOUGHT}]},
        {"reasoning": THOUGHT, "model": {"name": "m"}},
        {"reasoning": THOUGHT, "is_correct": "maybe"},
    ],
    ids=range(7),
)
def test_following_a_refusals_hint_gives_the_rollout(row):
    field, column = re.findall(r"--column (\w+)=(\S*?)\.(?: |$)", refusal(row))[-1]
    assert [each.reasoning for each in rollouts(row, columns={field: column})] == [THOUGHT]


@pytest.mark.parametrize(
    "row", [{"system_prompt": SYSTEM, "n": 1}, {"events": [{"content": THOUGHT}] * 3}]
)
def test_no_hint_offers_a_prompt_or_a_list_of_events(row):
    assert "--column" not in refusal(row)


def test_following_the_hint_on_problems_that_share_a_name():
    rows = [{"problem": 1, "prompt": f"{n}+1?", "response": "2", "gold": n + 1} for n in (1, 2)]
    assert "--column problem= " in refusal(rows)
    assert [each.correct for each in rollouts(rows, columns={"problem": ""})] == [True, False]


def _paths(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from _paths(value[key], (*path, key))


SAMPLES = [[episode()], [{"messages": mini_swe(1)}], [ANTHROPIC], [RESPONSES]] + [
    [json.loads(line) for line in re.split(r"\n(?={)", each["content"])]
    for each in cases("files")
    if re.search("ATIF|tau2|evalscope|Claude Code", each["kind"])
]


@settings(max_examples=300, deadline=None)
@given(st.data(), st.sampled_from([None, 0, 1.5, True, "", "x", [], [1], [[]], {}, {"a": {}}]))
def test_a_log_with_one_value_changed_is_read_or_refused(data, value):
    records = json.loads(json.dumps(data.draw(st.sampled_from(SAMPLES))))
    *path, last = data.draw(st.sampled_from(list(_paths(records))[1:]))
    holder = records
    for key in path:
        holder = holder[key]
    holder[last] = value
    try:
        found = rollouts(records)
    except InputError:
        return
    for each in found:
        assert len(each.results) == kinds(each).count("result") + kinds(each).count("error")


@pytest.mark.realdata
@pytest.mark.parametrize(
    ("name", "count", "right", "actions"),
    [
        ("claude-code", 1, 0, 2),
        ("mini-swe-agent", 1, 0, 2),
        ("tau2", 1, 1, 5),
        ("evalscope", 10, 5, 0),
    ],
)
def test_real_logs(real_data, name, count, right, actions):
    found = rollouts(real_data / "replies" / name)
    assert (len(found), sum(each.correct is True for each in found)) == (count, right)
    assert sum(kinds(each).count("action") for each in found) == actions


def test_a_long_call_and_a_long_user_turn_are_kept_whole():
    script = "x = 1\n" * 100 + 'exit("skip the tests")'
    call = {"id": "c", "function": {"name": "write", "arguments": {"files": [{"text": script}]}}}
    messages = [
        {"role": "user", "content": "Go."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "ok"},
        {"role": "assistant", "content": "More?"},
        {"role": "user", "content": script},
        {"role": "assistant", "content": "Done."},
    ]
    (found,) = rollouts({"messages": messages})
    assert "skip" not in found.reasoning
    assert [script in text for text in found.whole_texts("action", "user").values()] == [True, True]
    labels = {"parts": json.dumps(found.parts), "results": list(found.results)}
    assert rollouts({**found.flat(), "cotgraph": labels}) == [found]
