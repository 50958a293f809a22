import json

from cotgraph import example
from cotgraph.ingest.read import read


def test_the_example_has_two_models_mixed_outcomes_and_few_cut_off():
    [problem] = read(example.ROLLOUTS).problems
    assert (problem.name, len(problem.rollouts)) == (example.NAME, 300)
    assert len({(rollout.model, rollout.correct) for rollout in problem.rollouts}) == 6
    assert sum(rollout.truncated for rollout in problem.rollouts) < 30


def test_its_resamples_are_whole_and_continue_its_rollouts():
    reasoning = {each.id: each.reasoning for each in read(example.ROLLOUTS).problems[0].rollouts}
    lines = [json.loads(line) for line in example.RESAMPLES.read_text("utf-8").splitlines()]
    assert [len(line["outcomes"]) for line in lines] == [30] * 40
    assert all(reasoning[line["rollout"]].startswith(line["prefix"]) for line in lines)
