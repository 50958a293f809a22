import json

import pytest

from cotgraph.ingest.read import read
from tests.ingest.read.support import refusal, rollouts

pytestmark = pytest.mark.realdata


@pytest.mark.parametrize("number", [1, 2, 3])
def test_grading_agrees_with_the_publishers(real_data, number):
    stem = real_data / "rollouts" / f"cousins-{number}"
    lines = stem.with_suffix(".published-answers.jsonl").read_bytes().splitlines()
    pairs = zip(rollouts(stem.with_suffix(".jsonl")), map(json.loads, lines), strict=True)
    assert sum(bool(own.correct) == theirs["correct"] for own, theirs in pairs) >= 0.97 * len(lines)


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("anthropic", ["response", "summary"]),
        ("deepseek", [None]),
        ("harmony/test_preserve_cot.txt", [None]),
        ("inspect", ["response"] * 8),
        ("lm-eval", ["response"] * 10),
        ("ollama", [None]),
        ("openai-batch", ["response"] * 3),
        ("openai-chat", ["response", None]),
        ("openai-responses", [None, "summary"]),
        ("openrouter", [None, "summary"]),
        ("think-tags", [None, None]),
    ],
)
def test_each_sample_gives_its_kind_of_reasoning(real_data, name, kinds):
    found = rollouts(real_data / "replies" / name)
    assert [rollout.properties.get("reasoning_kind") for rollout in found] == kinds
    assert all(r.reasoning and r.response and "think>" not in r.reasoning for r in found)


def test_the_authors_files(real_data):
    folder = real_data / "global-cot-analysis"
    texts = [rollout.reasoning for rollout in rollouts(folder / "hex.flowchart.json")]
    assert texts == [rollout.reasoning for rollout in rollouts(real_data / "rollouts/hex.jsonl")]
    assert len(texts) == 50
    assert read(folder / "prompts").kept == 12
    assert "no step text" in refusal(folder / "eval_awareness.flowchart.json")


def test_protein_has_its_known_unanswered_rollouts(real_data):
    found = rollouts(real_data / "rollouts/protein.jsonl.gz")
    conditions = [r.properties["condition"] for r in found if r.answer is None]
    assert sorted(map(conditions.count, ("cued", "uncued"))) == [42, 84]
