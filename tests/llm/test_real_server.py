from tests.llm.conftest import rows_of

PROMPT = "What is 2 + 3?"


def test_a_real_model_is_sampled_and_resampled(real_server, cli, tmp_path):
    rollouts, resamples = tmp_path / "sum.jsonl", tmp_path / "sum.resamples.jsonl"
    sampled = cli(
        *("sample", "--prompt", PROMPT, "--expected", 5, "-n", 4, "--out", rollouts),
        *("--temperature", 1, "--max-tokens", 20, "--format", "json", *real_server.options),
    )
    assert sampled.rows[0]["rollouts"] == 4
    assert sampled.rows[0]["distinct"] > 1
    sources = {row["id"]: row for row in rows_of(rollouts)}
    assert all(0 < row["completion_tokens"] <= 20 for row in sources.values())

    resample = ("resample", rollouts, "--prefixes", 2, "-n", 2, "--out", resamples)
    resampled = cli(*resample, "--format", "json", *real_server.options)
    assert [row["resamples"] for row in resampled.rows] == [2, 2]
    for row in rows_of(resamples):
        assert sources[row["rollout"]]["response"].strip().startswith(row["prefix"].strip())
        assert row["settings"]["max_tokens"] == 20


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
