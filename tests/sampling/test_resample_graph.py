from tests.files import rows_of
from tests.llm.stand_in import StandIn
from tests.sampling.test_resample import continuing_with

SHARED = "Count the apples in the basket."
REASONINGS = {
    "early": f"{SHARED} The train leaves at noon. {SHARED}",
    "late": f"My violin needs new strings. {SHARED} Rain is falling on the roof.",
    "never": "The train leaves at noon. Rain is falling on the roof.",
}


def test_prefixes_end_at_each_rollouts_first_step_in_a_cluster(build, cli, tmp_path):
    shared = {"prompt": "How many?", "model": "m", "response": "Answer: 4", "expected": "4"}
    rows = [{"id": name, "reasoning": text, **shared} for name, text in REASONINGS.items()]
    graph = build([*rows, {**rows[0], "id": "foreign", "model": "other"}], "resampled")
    [cluster] = graph.query(
        "MATCH (c:Cluster {graph: $graph, text: $text}) RETURN c.id AS id", text=SHARED
    )["id"]
    out = tmp_path / "out.jsonl"
    with StandIn(continuing_with(" So.</think>Answer: 4")) as server:
        template = tmp_path / "template.txt"
        template.write_text("{prompt}")
        counts = cli(
            *("resample", "--graph", "resampled", "--cluster", cluster, "--prefixes", 9, "-n", 2),
            *("--model", "m", "--base-url", server.url, "--template", template, "--out", out),
            *("--format", "json"),
        ).rows
    assert [(row["resamples"], row["p_correct"]) for row in counts] == [(2, 1), (2, 1)]
    assert {row["rollout"]: row["prefix"] for row in rows_of(out)} == {
        "early": SHARED,
        "late": f"My violin needs new strings. {SHARED}",
    }
