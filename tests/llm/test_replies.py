import pytest

from cotgraph.ingest.read import read
from cotgraph.llm.replies import FailedCall, parse_replies, parse_text
from tests.ingest.read.support import cases


@pytest.mark.parametrize("case", cases("replies"), ids=lambda case: str(case["line"])[:60])
def test_worked_cases(case, write):
    reading = read(write([case["line"], {"reasoning": "Another."}]))
    if isinstance(case["want"], str):
        assert (reading.kept, reading.refused) == (1, {"failed call": 1})
    else:
        rollout = reading.problems[0].rollouts[0]
        assert {name: getattr(rollout, name) for name in case["want"]} == case["want"]


def chat(**message):
    return {"choices": [{"finish_reason": "stop", "message": message}]}


def responses(**reasoning):
    said = {"type": "message", "content": [{"type": "output_text", "text": "A"}]}
    return {"output": [{"type": "reasoning", **reasoning}, said]}


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (chat(content="A", reasoning_content="R"), None),
        (chat(content="<think>\nR\n</think>\n\nA"), None),
        (chat(content="A", reasoning_details=[{"type": "reasoning.text", "text": "R"}]), None),
        (
            chat(
                content="A",
                reasoning="R",
                reasoning_details=[{"type": "reasoning.summary", "summary": "R"}],
            ),
            "summary",
        ),
        ({"choices": [{"text": "R</think>A", "finish_reason": "stop"}]}, None),
        (responses(content=[{"text": "R"}], summary=[{"text": "S"}]), None),
        (responses(summary=[{"text": "R"}]), "summary"),
        ({"content": [{"type": "thinking", "thinking": "R"}, {"type": "text", "text": "A"}]}, None),
        ({"done": True, "message": {"thinking": "R", "content": "A"}}, None),
        ({"done": True, "thinking": "R", "response": "A"}, None),
    ],
)
def test_each_provider_gives_up_its_reasoning(body, kind):
    (reply,) = parse_replies(body)
    assert (reply.reasoning, reply.response, reply.truncated) == ("R", "A", False)
    assert reply.properties.get("reasoning_kind") == kind


@pytest.mark.parametrize(
    "body",
    [
        {"done": True, "done_reason": "length", "response": "So"},
        {"content": [{"type": "thinking", "thinking": "So"}], "stop_reason": "max_tokens"},
        {"output": [], "incomplete_details": {"reason": "max_output_tokens"}},
    ],
)
def test_each_provider_tells_of_a_cut(body):
    assert parse_replies(body)[0].truncated


def test_a_failed_choice_spoils_no_other_and_usage_is_not_shared_out():
    failed = {"error": {"code": 502, "message": "down"}}
    body = {"choices": [failed, {"message": {"content": "A"}}], "usage": {"completion_tokens": 9}}
    failure, reply = parse_replies(body)
    assert failure == FailedCall("down", 502)
    assert reply.properties == {"reasoning_kind": "response"}


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("<think>\n\n</think>\n\nA", ("A", "A", False)),
        ("<think>R</think>B<think>S", ("R\n\nS", "B", True)),
        (
            "<|channel|>analysis<|message|>R<|end|>"
            "<|start|>assistant<|channel|>final<|message|>A<|return|>",
            ("R", "A", False),
        ),
        ("R<|end|><|start|>assistant<|channel|>final<|message|>A", ("R", "A", False)),
        ("<|channel|>analysis<|message|>R", ("R", "", True)),
        ("analysisWe need", ("We need", "", True)),
    ],
)
def test_marked_text_is_split(text, parts):
    reply = parse_text(text)
    assert (reply.reasoning, reply.response, reply.truncated) == parts
