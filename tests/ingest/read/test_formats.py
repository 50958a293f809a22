"""The formats of providers, harnesses and the post's authors."""

import json

import pandas as pd
import pytest

from cotgraph.ingest.read import read
from tests.ingest.read.support import refusal, rollouts


def reply(*texts):
    choices = [{"message": {"content": text}, "finish_reason": "stop"} for text in texts]
    return {"id": "same", "object": "chat.completion", "model": "m", "choices": choices}


def user(text):
    return {"role": "user", "content": text}


def test_each_choice_of_a_logged_reply_is_a_rollout_with_the_fields_beside_it(write):
    logged = {
        "id": "q",
        "request": {"messages": [user("P")]},
        "response": reply("1", "1"),
        "arm": 2,
    }
    found = rollouts(write([logged, reply("2"), reply("3")]))
    assert [(r.prompt, r.answer) for r in found] == [
        ("P", "1"),
        ("P", "1"),
        (None, "2"),
        (None, "3"),
    ]
    assert (found[1].id, found[1].model, found[1].properties["arm"]) == ("q/1", "m", 2)


def test_a_batch_is_joined_with_its_requests(write):
    asked = write(
        [{"custom_id": n, "body": {"messages": [user(n * 2)]}} for n in "abcd"], "in.jsonl"
    )
    lines = [
        {"custom_id": "b", "response": {"status_code": 200, "body": reply("2")}, "error": None},
        {"custom_id": "c", "response": {"status_code": 500, "body": {}}},
        {"custom_id": "d", "response": None, "error": {"message": "expired"}},
        {"custom_id": "a", "response": {"status_code": 200, "body": reply("1")}},
    ]
    files = [write(lines), asked]
    assert [(r.prompt, r.answer) for r in rollouts(files)] == [("bb", "2"), ("aa", "1")]
    assert read(files).refused == {"failed call": 2}
    assert "pass the output file" in refusal(asked)


def test_a_transcript_gives_its_last_assistant_turn():
    system = {"role": "system", "content": "Be brief."}
    said = {"role": "assistant", "content": "4", "reasoning_content": "Two twos."}
    (rollout,) = rollouts({"messages": [system, user("2+2?"), said], "target": 4})
    assert rollout.prompt == "system: Be brief.\n\nuser: 2+2?"
    assert (rollout.reasoning, rollout.correct) == ("Two twos.", True)
    assert "no assistant turn" in refusal({"messages": [user("2+2?")]})


def test_a_harmony_conversation_gives_its_last_answered_turn(write):
    text = (
        "<|start|>user<|message|>2+2?<|end|><|start|>assistant<|channel|>analysis<|message|>Easy."
        "<|end|><|start|>assistant<|channel|>final<|message|>4<|end|>"
        "<|start|>user<|message|>3+3?<|end|><|start|>assistant"
    )
    (rollout,) = rollouts(write(text, "chat.txt"))
    assert (rollout.prompt, rollout.reasoning, rollout.answer) == ("2+2?", "Easy.", "4")


def test_a_harness_document_counts_once_whatever_its_filters():
    sample = {"doc_id": 0, "target": "2+2\n#### 4", "resps": [["4", "4", "5"]]}
    sample["arguments"] = {"gen_args_0": {"arg_1": {"until": ["Q:"]}, "arg_0": "2+2?"}}
    found = rollouts([{**sample, "filter": name} for name in ("strict", "flexible")])
    assert [(r.prompt, r.correct) for r in found] == [("2+2?", right) for right in (1, 1, 0)]
    assert "log-likelihoods" in refusal({**sample, "resps": [[[-1.5, False]], [[-2.0, False]]]})


@pytest.mark.parametrize(
    "fields",
    [
        {"problem": "What is 2+2?", "answer": "4", "generations": None},
        {
            "prompt": [user("What is 2+2?")],
            "reward_model": {"ground_truth": "4"},
            "responses": None,
        },
    ],
    ids=["open-r1", "verl"],
)
def test_a_list_of_generations_is_dealt_out(write, fields):
    texts = ["<think>Hm.</think>4", "<think>Hm.</think>5", "Maybe 4"]
    row = {name: value or texts for name, value in fields.items()}
    table = pd.DataFrame([{**row, "finish_reasons": ["stop", "stop", "length"]}])
    found = rollouts(write(table.to_parquet(), "a.parquet"))
    assert found == rollouts(table)
    assert [(r.answer, r.correct) for r in found] == [("4", True), ("5", False), (None, None)]
    assert {rollout.prompt for rollout in found} == {"What is 2+2?"}


def test_the_authors_folder_gives_rollouts_with_their_prompt_and_no_resamples(write):
    saved = {"cot_content": "Hm.", "processed_response_content": "", "correctness": False}
    root = write('{"sum": "2+2?"}', "prompts/prompts.json").parent
    for name in ("rollouts/10", "rollouts/2", "resamples/prefix-1/0"):
        write([{**saved, "seed": int(name.split("/")[-1])}], f"prompts/sum/m/{name}.json")
    reading = read(root)
    (problem,) = reading.problems
    assert (problem.name, reading.refused) == ("sum", {"resampled": 1})
    found = [(r.prompt, r.model, r.properties["seed"], r.correct) for r in problem.rollouts]
    assert found == [("2+2?", "m", 2, None), ("2+2?", "m", 10, None)]


def test_the_authors_graph_file_gives_rollouts_and_cues(write):
    edges = [{"node_a": "START"}, {"step_text_a": "One."}, {"step_text_a": "Two."}]
    own = {"edges": edges, "answer": "2", "correctness": True}
    cues = {"0": {"description": "Count", "cues": ["One"]}}
    graph = {"nodes": [], "algorithms": cues, "responses": {0: own, 1: {**own, "resampled": "p"}}}
    (problem,) = read(write(json.dumps(graph, indent=1), "a.json")).problems
    assert [(r.reasoning, r.correct) for r in problem.rollouts] == [("One. Two.", True)]
    assert problem.cues == cues
    assert "no step text" in refusal({**graph, "responses": {0: {"edges": edges[:1]}}})


@pytest.mark.parametrize("log_format", ["eval", "json"])
def test_a_log_that_inspect_writes_gives_a_rollout_an_epoch(tmp_path, monkeypatch, log_format):
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ContentReasoning, ContentText, ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import match

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    thought = "Two and two. " * 20  # Long enough to be stored as an attachment.
    parts = [
        ContentReasoning(reasoning=thought),
        ContentReasoning(reasoning="gAAAA", summary="Added.", redacted=True),
    ]
    outputs = [
        ModelOutput.from_content("m", [part, ContentText(text=answer)])
        for part, answer in zip(parts, "45", strict=True)
    ]
    for output in outputs:
        output.usage = ModelUsage()  # Else the mock downloads a tokenizer to count with.
    inspect_ai.eval(
        inspect_ai.Task([Sample("2+2?", target="4")], scorer=match(), epochs=3, name="sum"),
        model=get_model("mockllm/model", custom_outputs=outputs),
        log_dir=str(tmp_path / "logs"),
        log_format=log_format,
        display="none",
        max_samples=1,
        fail_on_error=False,
    )
    reading = read(tmp_path / "logs")
    (problem,) = reading.problems
    found = [(r.reasoning, r.correct, r.properties.get("reasoning_kind")) for r in problem.rollouts]
    assert sorted(found) == [("Added.", False, "summary"), (thought, True, None)]
    assert (problem.name, problem.expected, reading.refused) == ("sum-1", "4", {"failed call": 1})
