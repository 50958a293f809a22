import pytest

from tests.files import rows_of

PROMPT = "What is 2 + 3?"


def test_sample_ingest_resample_and_evaluate(real_server, cli, build, tmp_path):
    rollouts, resamples = tmp_path / "numbers.jsonl", tmp_path / "numbers.resamples.jsonl"
    sampled = cli(
        *("sample", "--allow-response", "--prompt", PROMPT, "-n", 16, "--out", rollouts),
        *("--temperature", 1, "--max-tokens", 14, "--format", "json", *real_server.options),
    )
    assert sampled.rows[0]["rollouts"] == 16
    assert sampled.rows[0]["distinct"] > 1
    sources = {row["id"]: row for row in rows_of(rollouts)}
    assert all(0 < row["completion_tokens"] <= 14 for row in sources.values())

    resample = ("resample", rollouts, "--prefixes", 3, "-n", 3, "--out", resamples)
    resampled = cli(*resample, "--format", "json", *real_server.options)
    assert [row["resamples"] for row in resampled.rows] == [3, 3, 3]
    for row in rows_of(resamples):
        assert sources[row["rollout"]]["response"].strip().startswith(row["prefix"].strip())
        assert row["settings"]["max_tokens"] == 14

    # So small a budget leaves few answers, so the target is whether a reply is cut off. Nearly all
    # are, and one with room to end makes sure of both values.
    whole = tmp_path / "whole.jsonl"
    cli(
        *("sample", "--allow-response", "--prompt", PROMPT, "-n", 1, "--out", whole),
        *("--temperature", 0, "--max-tokens", 400, *real_server.options),
    )
    assert rows_of(whole)[0]["finish_reason"] == "stop"
    assert build([rollouts, whole], "sampled").groups("truncated")["rollouts"].sum() == 17
    scores = cli(
        "evaluate", "sampled", "--truth", resamples, "--target", "truncated", "--format", "json"
    ).rows
    rates = [sum(each["truncated"] for each in row["outcomes"]) / 3 for row in rows_of(resamples)]
    want = (sum((rate - 0.5) ** 2 for rate in rates) / 3) ** 0.5
    assert {row["method"]: row["score"] for row in scores}["constant"] == pytest.approx(want)


def test_a_real_server_without_prefill_is_refused(real_server, cli, tmp_path):
    rollouts, out = tmp_path / "sum.jsonl", tmp_path / "out.jsonl"
    rollouts.write_text(f'{{"prompt": "{PROMPT}", "response": "Add them. It is 5."}}\n')
    refused = cli(
        *("resample", rollouts, "--prefixes", 1, "-n", 1, "--via", "prefill", "--out", out),
        *real_server.options,
    )
    assert refused.status == 2
    assert "--via completion" in refused.err
    assert rows_of(out) == []
