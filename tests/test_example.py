import json

from cotgraph import example
from cotgraph.ingest.read import read
from tests.examples import leaving_no_graphs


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


def test_it_comes_with_its_tests_of_cause(workspace):
    with leaving_no_graphs(workspace):
        graph = workspace.example()
        assert all("As a cause, it is" in each for each in graph.why()["finding"][:2])
        assert [len(graph.pivots(ordinal)) for ordinal in (0, 1)] == [1, 1]
        assert graph.query("prefixes", limit=999)["continuations"].sum() == 1200 + 4 * 199
        assert graph.summary()["rollouts"][0] == 300
