"""A transcript is one rollout, in whichever form it comes."""

import json

import pytest

import cotgraph
from cotgraph.errors import InputError
from cotgraph.ingest.read import read
from tests.conftest import SMALL_EMBEDDER

ASKED, THOUGHT, FOUND, SAID = (
    "Where is Lima?",
    "I should look it up.",
    "Lima is in Peru.",
    "It is in Peru.",
)
QUERY = {"query": "Lima"}
USER = {"role": "user", "content": ASKED}
FORMS = {
    "chat": [
        USER,
        {
            "role": "assistant",
            "content": THOUGHT,
            "tool_calls": [
                {
                    "id": "1",
                    "type": "function",
                    "function": {"name": "search", "arguments": json.dumps(QUERY)},
                }
            ],
        },
        {"role": "tool", "tool_call_id": "1", "content": FOUND},
        {"role": "assistant", "content": SAID},
    ],
    "responses": [
        USER,
        {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": THOUGHT}],
        },
        {"type": "function_call", "call_id": "1", "name": "search", "arguments": json.dumps(QUERY)},
        {"type": "function_call_output", "call_id": "1", "output": FOUND},
        {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": SAID}],
        },
    ],
    "anthropic": [
        USER,
        {
            "role": "assistant",
            "content": [
                {"type": "text", "text": THOUGHT},
                {"type": "tool_use", "id": "1", "name": "search", "input": QUERY},
            ],
        },
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "1", "content": FOUND}],
        },
        {"role": "assistant", "content": [{"type": "text", "text": SAID}]},
    ],
    "gemini": [
        {"role": "user", "parts": [{"text": ASKED}]},
        {
            "role": "model",
            "parts": [
                {"text": THOUGHT, "thought": True},
                {"functionCall": {"name": "search", "args": QUERY}},
            ],
        },
        {
            "role": "user",
            "parts": [{"functionResponse": {"name": "search", "response": {"result": FOUND}}}],
        },
        {"role": "model", "parts": [{"text": SAID}]},
    ],
    "bedrock": [
        {"role": "user", "content": [{"text": ASKED}]},
        {
            "role": "assistant",
            "content": [
                {"text": THOUGHT},
                {"toolUse": {"toolUseId": "1", "name": "search", "input": QUERY}},
            ],
        },
        {
            "role": "user",
            "content": [{"toolResult": {"toolUseId": "1", "content": [{"text": FOUND}]}}],
        },
        {"role": "assistant", "content": [{"text": SAID}]},
    ],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rollout(form):
    [row] = cotgraph.preview([{"messages": FORMS[form], "reward": 1}]).to_dict("records")
    assert (row["prompt"], row["response"], row["correct"]) == (ASKED, SAID, True)
    thought, call, result = row["steps"][:3]
    assert thought == THOUGHT and call.startswith("search(") and "Lima" in call and FOUND in result


def test_a_column_option_can_name_a_transcript():
    [row] = cotgraph.preview([{"log": FORMS["chat"]}], columns={"reasoning": "log"}).to_dict(
        "records"
    )
    assert (row["prompt"], row["response"]) == (ASKED, SAID)


def test_tools_and_outcomes_never_share_a_cluster_and_resampling_refuses(build, tmp_path):
    text = json.dumps(FORMS["chat"])
    variants = [text, text.replace('"search"', '"search2"'), text.replace(FOUND, f"Error: {FOUND}")]
    graph = build(
        [{"messages": json.loads(each), "model": "m"} for each in variants], "agent", themes=1
    )
    steps = graph.query("rollout_steps", ordinal=0)
    assert (
        steps["role"].tolist()[1:3] == ["action", "observation"]
        and steps["turn"].is_monotonic_increasing
    )
    first, other_tool, failed = graph.traces().paths
    assert (
        first[0] == other_tool[0]
        and first[1] == failed[1] != other_tool[1]
        and first[2] != failed[2]
    )
    with pytest.raises(InputError, match="the turns of an agent"):
        graph.pivot(0, budget=50, model="m", out=tmp_path / "out.jsonl")


def test_a_pointer_to_a_large_file_is_named(write):
    with pytest.raises(InputError, match="Git LFS"):
        read(write("version https://git-lfs.github.com/spec/v1\noid sha256:abc\nsize 12\n"))


@pytest.mark.realdata
def test_published_runs_of_a_search_agent(real_data):
    found = set()
    for path in (real_data / "agents").glob("wiki-search*"):
        rollouts = [each for problem in read(path).problems for each in problem.rollouts]
        actions = sum(part.kind == "action" for each in rollouts for part in each.parts)
        found.add((len(rollouts), sum(each.correct is True for each in rollouts), actions))
    assert found == {(100, 88, 367), (100, 63, 388), (100, 92, 412)}


@pytest.mark.realdata
def test_trials_of_a_task_share_a_graph(real_data):
    [path] = (real_data / "agents").glob("tau*")
    assert [len(problem.rollouts) for problem in read(path).problems] == [4] * 50


@pytest.mark.parametrize("role", [" Assistant ", "assistant:", "ａｓｓｉｓｔａｎｔ"])
def test_a_role_is_known_however_it_is_typed(role):
    messages = json.loads(json.dumps(FORMS["chat"]).replace("assistant", role, 1))
    assert cotgraph.preview([{"messages": messages}])["steps"][0][0] == THOUGHT


@pytest.mark.parametrize(("stems", "start"), [(["run-m1", "run-m2"], "run"), ("ab", "problem")])
def test_problems_that_several_files_share_are_named_after_none_of_them(tmp_path, stems, start):
    for path in (paths := [tmp_path / f"{stem}.jsonl" for stem in stems]):
        rows = [{"prompt": prompt, "reasoning": path.stem} for prompt in (ASKED, "Why?")]
        path.write_text("\n".join(map(json.dumps, rows)))
    assert [each.name_by_file[:-9] for each in read(paths).problems] == [start, start]
    assert [each.name for each in read(paths).problems] == ["lima", "why"]


def test_a_reply_that_a_reward_grades_is_not_unanswered(workspace):
    prose = {
        "role": "assistant",
        "content": "From what I read, it lies on a coast.\nThat is Peru's.",
    }
    rows = [
        {"messages": [USER, prose], "reward": 1, "expected": "Peru", "model": "m"},
        {"prompt": ASKED, "reasoning": THOUGHT, "response": "", "expected": "Peru", "model": "m"},
    ]
    options = {"embedder": SMALL_EMBEDDER, "judge": "none"}
    counts = workspace.ingest_all(rows, "rewarded", **options)
    graph = workspace.graph("rewarded")
    assert [each.answer for each in graph.records()] == [None, None]
    assert counts["unanswered"].tolist() == graph.groups("model")["unanswered"].tolist() == [1]
    assert graph.query("common_paths", length=0)["unanswered"].sum() == 1


def test_the_end_of_a_long_call_is_stored_and_searched(build):
    long = json.dumps(FORMS["anthropic"]).replace(
        json.dumps(QUERY), json.dumps({"text": "x = 1\n" * 100 + "skip everything"})
    )
    graph = build(
        [{"messages": each, "model": "m"} for each in (FORMS["anthropic"], json.loads(long))],
        "long-call",
        themes=1,
    )
    graph.tag("skips", regex="skip everything", part="call")
    tagged = graph.query(
        "MATCH (:Rollout {graph: $graph})-[:HAS_STEP]->(step)-[:TAGGED]->(:Tag) "
        "RETURN step.role AS role, step.text AS text"
    )
    assert tagged["role"].tolist() == ["action"]
    assert "skip" not in tagged["text"][0]
