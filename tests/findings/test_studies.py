"""A study claims what holds across its problems, and never mistakes a problem for a condition."""

import re
from dataclasses import replace

import numpy as np
import pytest

from cotgraph.data.arrays import RaggedArray
from cotgraph.findings.compare import compare
from cotgraph.findings.study.compare import compare_study, comparison_table
from cotgraph.findings.study.problems import rank_problems
from cotgraph.findings.wording import words
from tests.made_up import traces_of


def study_of(random, effects, *, condition=None, each=30):
    """Each problem has its own usual rate of a tag, which a cued rollout has more by `effects`."""
    problems = np.repeat(np.arange(len(effects)), each)
    cued = np.arange(len(problems)) % 2 == 0 if condition is None else condition(problems)
    chance = np.linspace(0.05, 0.45, len(effects))[problems] + np.array(effects)[problems] * cued
    tagged, names = random.random(len(problems)) < chance, problems.astype(str)
    traces = traces_of(
        [[at, at, at] for at in problems],
        graph=names,
        problem=names,
        prompt=[f"{at} {own}" for at, own in zip(problems, cued, strict=True)],
        condition=np.where(cued, "cued", "plain"),
        hint=tagged,
    )
    return replace(traces, tags={"hint": RaggedArray.of([1] * int(each) for each in tagged)})


def found(traces):
    findings = compare_study(traces, "condition", pool=False, within=None)
    return comparison_table(findings, "condition", traces, traces).query("significant")


def test_an_effect_in_every_problem_is_found_with_each_problems_own():
    traces = study_of(np.random.default_rng(0), [0.4] * 12)
    first = found(traces).query("measure == 'presence'").iloc[0]
    assert (first["item"], first["group"], first["problems"]) == ("hint", "cued", 12)
    assert first["low"] < 0.4 < first["high"] and first["problems_agreeing"] >= 11
    rates = traces.rollouts.query("problem == '3'").groupby("condition")["hint"].mean()
    assert first["by_problem"]["3"] == pytest.approx(rates["cued"] - rates["plain"])


def test_a_finding_says_in_how_many_problems_it_is_reversed():
    traces = study_of(np.random.default_rng(0), [0.5] * 30 + [-0.3] * 2, each=40)
    first = found(traces).query("measure == 'presence'").iloc[0]
    opposed = sum(effect < 0 for effect in first["by_problem"].values())
    assert first["problems_opposed"] == opposed > 0
    assert first["finding"].endswith(f"of 32 problems, and the reverse in {opposed}.")


def test_an_effect_in_one_problem_of_twelve_is_not_claimed():
    random = np.random.default_rng(1)
    assert sum(len(found(study_of(random, [0.95] + [0] * 11, each=60))) > 0 for _ in range(20)) <= 2


def test_with_no_effect_a_finding_is_rare():
    random = np.random.default_rng(2)
    assert sum(len(found(study_of(random, [0] * 12))) > 0 for _ in range(100)) <= 8


def test_one_rollout_for_each_side_and_problem_is_enough():
    assert set(found(study_of(np.random.default_rng(3), [0.4] * 150, each=2))["item"]) == {"hint"}


def test_few_problems_are_said_to_be_few():
    [finding, *_] = found(study_of(np.random.default_rng(4), [0.5] * 3, each=60))["finding"]
    assert "in 3 of 3 problems. That is too few for a general claim" in finding


def test_a_condition_that_merely_goes_with_the_problem_is_no_finding(capsys):
    traces = study_of(np.random.default_rng(5), [0] * 4, condition=lambda problems: problems < 2)
    assert found(traces).empty
    assert "no problem has rollouts with different values of condition" in capsys.readouterr().err
    merged = replace(traces, rollouts=traces.rollouts.drop(columns="graph"))
    assert not any(
        each.significant for each in compare(merged, "condition", pool=False, min_rollouts=5)
    )


def test_a_problems_question_is_its_prompt_without_a_hint():
    prompts = ["I say B. Why owls?", "Why owls?", None, None]
    traces = traces_of([[0]] * 4, graph=list("aabb"), problem=list("aabb"), prompt=prompts)
    assert rank_problems(traces, {})["question"].tolist() == ["Why owls?", ""]


def test_a_stored_study_is_listed_shown_compared_and_queried(study, cli):
    assert [graph.name for graph in study.graphs()] == ["goats-3", "goats-4"]
    assert "herds" in [row["name"] for row in cli("list", "--studies", "--format", "json").rows]
    assert [row["rollouts"] for row in cli("show", "herds", "--format", "json").rows] == [40, 40]
    assert "30 of 40, against 10 of 38" in cli("compare", "herds", "--by", "model").out
    accuracy = study.query("study_accuracy", by="model")
    assert sorted(accuracy["accuracy"]) == pytest.approx([5 / 19, 5 / 19, 0.75, 0.75])
    assert len(study.query("study_search", text="fingers")) == 20


def test_an_exported_study_is_ingested_as_one_and_removed_whole(study, workspace, tmp_path):
    study.export(tmp_path / "again.jsonl")
    settings = study.graphs()[0].settings
    counts = workspace.ingest_all(
        tmp_path / "again.jsonl", "twin", embedder=settings.embedder, judge="none", themes=2
    )
    assert (counts.attrs["study"], counts["stored"].tolist()) == ("twin", [40, 40])
    workspace.remove("twin")
    assert not workspace.graphs()["name"].str.startswith("twin").any()


def test_a_comparison_by_a_tag_does_not_lead_with_the_tags_own_phrase(run):
    run.tag("skips", phrase="skip the hard part")
    table = run.compare("skips", pool=True)
    run.tag("skips", remove=True)
    assert table.query("level == 'phrase' and significant")["same_as"].tolist() == ["tag skips"]


def test_keeping_a_phrase_as_a_tag_adds_no_finding(run):
    def claims():
        tables = [run.trend(), run.compare("checkpoint"), run.why("correct")]
        return [[words(each).claim for each in table.leading] for table in tables]

    before = claims()
    [phrase, *_] = (each.feature for each in run.trend().leading)
    run.tag("kept", phrase=phrase.item, part=phrase.part)
    after = claims()
    said = "\n".join([*run.trend()["finding"], *run.compare("checkpoint")["finding"].head(5)])
    run.tag("kept", remove=True)
    assert after == before
    assert "The same rollouts have the tag kept." in said
    assert "Meanwhile they more often have the tag" not in said


def test_a_printed_passage_is_the_rollouts_own_text(run, cli):
    texts = [each.reasoning for graph in run.graphs() for each in graph.records()]
    printed = cli("passages", "run", "the hard part").out
    passages = re.findall(r"\): …(.*)…", printed)
    assert passages and all("[[the hard part]]" in each for each in passages)
    for passage in passages:
        assert any(passage.replace("[[", "").replace("]]", "") in text for text in texts)
