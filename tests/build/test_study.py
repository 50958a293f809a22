"""An ingest of several problems: stored at once, clustered on need, and owning only what it made."""

import json
import subprocess
import sys

import numpy as np
import pytest

from cotgraph.build import plan_study, run, store_study
from cotgraph.data import cache, settings
from cotgraph.errors import InputError
from cotgraph.ingest import build as building
from cotgraph.store import write_problems
from cotgraph.store.database import Database, Transaction
from tests import made_up
from tests.conftest import SMALL_EMBEDDER
from tests.examples import leaving_no_graphs
from tests.store.checks import assert_reconciles, contents, strays, unclustered_contents


def problem(name, count=8, start=0, **more):
    """Some goats, of both models, right and wrong."""
    rows = made_up.goats()
    chosen = [rows[(11 * at) % 40] for at in range(start, start + count)]
    return [
        {**row, "problem": name, "prompt": f"{row['prompt']} ({name})", **more} for row in chosen
    ]


def problems(names, count=8, start=0, **more):
    return [row for name in names for row in problem(name, count, start, **more)]


@pytest.fixture(autouse=True)
def tidy(workspace):
    with leaving_no_graphs(workspace):
        yield


@pytest.fixture
def small_default_models(monkeypatch):
    """A problem that is clustered later gets the defaults, which are too slow for a test."""
    defaults = settings.BuildSettings.__init__.__kwdefaults__
    monkeypatch.setitem(defaults, "embedder", SMALL_EMBEDDER)
    monkeypatch.setitem(defaults, "judge", "none")


def names(workspace):
    return set(workspace.graphs()["name"])


def clustered(workspace, study):
    return workspace.studies().set_index("name").loc[study, "clustered"]


def test_it_loads_no_model(workspace, write):
    path = write(problems("ab"), "plain.jsonl")
    code = (
        "import sys, cotgraph; workspace = cotgraph.connect(); workspace.ingest_all(sys.argv[1]); "
        "print(len(workspace.study('plain').traces().rollouts), 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True) == "16 False\n"
    assert clustered(workspace, "plain") == 0


@pytest.mark.parametrize("drafted", [False, True])
def test_a_problem_has_the_labels_and_then_the_graph_of_an_ingest_of_it_alone(
    workspace, small_default_models, monkeypatch, drafted
):
    if drafted:
        monkeypatch.setattr(store_study, "_CHARACTERS_A_BATCH", 1)
        monkeypatch.setattr(write_problems, "MOST_STEPS_AT_ONCE", 0)
    rows = problem("a", 5) + problem("b", 40) + made_up.pens(5)
    workspace.ingest_all(rows, "all", cues=made_up.CUES)
    alone = workspace.ingest(problem("b", 40), "alone", cues=made_up.CUES)
    assert unclustered_contents(workspace, "all-b") == unclustered_contents(workspace, "alone")
    assert clustered(workspace, "all") == 0
    assert contents(workspace.graph("all-b")) == contents(alone)
    assert_reconciles(workspace.graph("all-b"))
    assert (clustered(workspace, "all"), strays(workspace)) == (1, 0)
    assert [graph.name for graph in workspace.study("all").graphs()][:2] == ["all-a", "all-b"]


def test_clustering_keeps_tags_properties_and_ownership(workspace, small_default_models):
    workspace.ingest_all(problems("ab"), "kept")
    study = workspace.study("kept")
    study.tag("fingers", regex="fingers")
    study.tag("short", function=lambda text: len(text) < 20)
    study.add_properties(study.traces().rollouts[["graph", "ordinal"]].assign(batch=1))
    before = study.traces()
    assert clustered(workspace, "kept") == 0
    assert len(workspace.graph("kept-a").traces().clusters) > 5
    after = study.traces()
    assert after is not before and after.rollouts.equals(before.rollouts)
    for name in ("fingers", "short"):
        assert after.tags[name].items.tolist() == before.tags[name].items.tolist() != []
    workspace.remove("kept")
    assert not {"kept-a", "kept-b"} & names(workspace)


def test_a_studys_results_outlive_a_clustering_unless_that_changes_its_labels(
    workspace, small_default_models, monkeypatch
):
    workspace.ingest_all(problems("ab", 40), "steady", cues=made_up.CUES)
    study = workspace.study("steady")
    study.tag("fingers", regex="fingers")
    made = []

    def searches():
        study._snapshot.saved("search", 1, None, lambda: made.append(None))
        return len(made)

    assert searches() == 1
    workspace.graph("steady-a").traces()
    assert study.summary()["finding"].isna().all()
    workspace.graph("steady-a").query("ideas")
    assert (clustered(workspace, "steady"), searches()) == (1, 1)
    assert study.summary().set_index("graph")["finding"].notna()["steady-a"]
    monkeypatch.setattr(
        building, "label_roles", lambda rollouts, steps, stated: stated.map(np.zeros(9, int))
    )
    workspace.graph("steady-b").traces()
    assert searches() == 2
    study.tag("fingers", remove=True)
    assert searches() == 3


def test_only_cypher_that_touches_clusters_makes_them(workspace, small_default_models):
    workspace.ingest_all(problems("ab"), "asked")
    study = workspace.study("asked")
    rollouts = "MATCH (:Study {name: $study})-[:INCLUDES]->(g) MATCH (r:Rollout {graph: g.name})"
    steps = study.query(f"{rollouts}-[:HAS_STEP]->(s:Step) RETURN count(s)").iloc[0, 0]
    assert steps == study.traces().lengths.sum() and clustered(workspace, "asked") == 0
    placed = study.query(f"{rollouts}-[:HAS_STEP]->()-[:IN_CLUSTER]->(c) RETURN count(c)")
    assert placed.iloc[0, 0] == steps and clustered(workspace, "asked") == 2


def test_the_bulk_reads_agree_with_the_input(workspace):
    rows = problems("ab", 3, checkpoint=10)
    rows.append({"problem": "c", "reasoning": "🐐 bleats. Then 𝑥 = 1."})
    workspace.ingest_all(rows, "bulk")
    snapshot = workspace.study("bulk")._snapshot
    [(_, last), (first, _)] = snapshot.texts_of([6, 0])
    assert [step.text for step in last] == ["🐐 bleats.", "Then 𝑥 = 1."]
    assert (first.id, first.checkpoint) == (rows[0]["id"], 10)
    assert [rollout.reasoning for rollout in snapshot.records] == [row["reasoning"] for row in rows]
    steps = snapshot.steps
    assert [steps.texts[at] for at in steps.wordings[6]] == [step.text for step in last]
    assert snapshot.texts_of([6])[0][1] == last
    assert snapshot.traces.rollouts["problem"].tolist() == list("aaabbbc")
    assert len(workspace.study("bulk").traces(where={"problem": "b"}).rollouts) == 3


def test_appending_gives_the_study_of_all_rollouts(workspace):
    first = problems("ab", 10)
    later = problems("abc", 14, start=6) + problems("b", 5, checkpoint=2)
    workspace.ingest_all(first, "grown", cues=made_up.CUES)
    counts = workspace.ingest_all(later, "grown", append=True)
    assert counts[["stored", "refused"]].to_numpy().tolist() == [[10, 4], [15, 4], [14, 0]]
    whole = problems("ab", 20) + problem("c", 14, start=6) + problems("b", 5, checkpoint=2)
    workspace.ingest_all(whole, "whole", cues=made_up.CUES)
    for name in "abc":
        grown = unclustered_contents(workspace, f"grown-{name}")
        assert grown == unclustered_contents(workspace, f"whole-{name}")
    version = workspace.study("grown").version
    assert workspace.ingest_all(later, "grown", append=True)["stored"].sum() == 0
    assert workspace.study("grown").version == version


def test_a_grown_folder_is_appended_without_opening_its_old_files(workspace, write):
    def dump(step, prompts):
        rows = [
            {"input": prompt, "output": f"<think>Try {at} at {step}.</think>7", "score": at % 2}
            for prompt in prompts
            for at in range(4)
        ]
        return write(rows, f"dumps/{step}.jsonl")

    first = dump(1, ["What is 3 + 4?", "What is 9 - 2?"])
    dump(2, ["What is 1 + 6?", "What is 8 - 1?"])
    assert workspace.ingest_all(first.parent).attrs["study"] == "dumps"
    assert workspace.ingest_all(first.parent, append=True).empty
    dump(3, ["What is 3 + 4?", "What is 5 + 2?"])
    counts = workspace.ingest_all(first.parent, append=True)
    assert counts[["read", "rollouts"]].to_numpy().tolist() == [[4, 8], [4, 4]]
    dump(4, ["What is 7 + 0?"])
    assert workspace.ingest_all(first.parent, append=True).attrs["study"] == "dumps"
    rollouts = workspace.study("dumps").traces().rollouts
    assert rollouts["checkpoint"].value_counts().to_dict() == {1: 8, 2: 8, 3: 8, 4: 4}
    # What is removed is no longer taken for read, and nor is what is to be read otherwise.
    workspace.remove(counts["graph"][1])
    assert workspace.ingest_all(first.parent, append=True)["stored"].sum() == 4
    assert workspace.ingest_all(first.parent, append=True, cues=made_up.CUES)["read"].sum() == 28


def test_a_folder_stored_without_its_checkpoints_is_not_stored_twice(workspace, write):
    def dump(step):
        rows = [
            {"input": prompt, "output": f"<think>Try {at} at {step}.</think>7"}
            for prompt in ("What is 3 + 4?", "What is 9 - 2?")
            for at in range(4)
        ]
        return write(rows, f"dumps/{step}.jsonl").parent

    dump(1)
    workspace.ingest_all(dump(2), columns={"checkpoint": ""})
    counts = workspace.ingest_all(dump(3), append=True)
    assert counts[["stored", "rollouts"]].to_numpy().tolist() == [[4, 12], [4, 12]]


def test_an_ingest_ends_on_the_studys_findings_and_on_none_of_a_problem(workspace):
    rows = [row for pens in range(3, 12) for row in made_up.pens(pens)]
    findings = workspace.ingest_all(rows, "told").attrs["findings"]
    assert "9 of 9 problems" in findings[0] and not any("told-" in each for each in findings)
    assert clustered(workspace, "told") == 0


def test_an_appended_answer_is_spelled_as_the_stored_one(workspace):
    rows = [{"problem": name, "reasoning": "Hm.", "response": "\\boxed{0.50}"} for name in "ab"]
    workspace.ingest_all(rows, "spelt")
    [stored, _] = workspace.study("spelt").traces().rollouts["answer"]
    workspace.ingest_all([{**rows[0], "response": "\\boxed{1/2}"}], "spelt", append=True)
    assert workspace.study("spelt").traces().rollouts["answer"].tolist() == [stored] * 3


@pytest.mark.parametrize("name", ["taught", None])
def test_a_new_problem_gets_the_studys_grader_settings_cues_and_tags(workspace, name):
    def rows(name):
        reasoning = (
            "The pens are all alike, and so I count on my fingers, which takes a long while."
        )
        return [{"problem": name, "reasoning": reasoning, "response": "<7> or 9", "expected": 7}]

    options = {"grader": r"regex:<(\d+)>", "cues": made_up.CUES, "split": "sentences"}
    counts = workspace.ingest_all(rows("a") + rows("b"), name, **options)
    study = workspace.study(counts.attrs["study"])
    study.tag("fingers", regex="fingers")
    workspace.ingest_all(rows("c"), name, append=True)
    traces = study.traces()
    assert (
        traces.rollouts[["correct", "fingers", "steps"]].to_numpy().tolist()
        == [[True, True, 1]] * 3
    )
    assert traces.labels("strategy").items.tolist() == [0, 0, 0]


def test_an_append_that_changes_stored_rollouts_keeps_their_tags(workspace):
    workspace.ingest_all(problems("ab"), "richer")
    study = workspace.study("richer")
    study.tag("short", function=lambda text: len(text) < 20)
    before = study.traces().tags["short"].items.tolist()
    workspace.ingest_all(problems("ab", note="new"), "richer", append=True, cues=made_up.CUES)
    traces = study.traces()
    assert traces.rollouts["note"].tolist() == ["new"] * 16 and "strategy" in traces.spans
    assert traces.tags["short"].items.tolist() == before != []
    assert (clustered(workspace, "richer"), strays(workspace)) == (0, 0)


def test_a_study_takes_no_graph_by_its_name(workspace, build):
    theirs = {name: contents(build(problem("x", 4), name)) for name in ("walk-1", "walk-2")}
    counts = workspace.ingest_all(problems("13"), "walk", append=True)
    assert counts["graph"].tolist() == ["walk-1-2", "walk-3"]
    workspace.ingest_all(problems("12"), "walk", replace=True)
    workspace.remove("walk")
    assert {name for name in names(workspace) if name.startswith("walk")} == set(theirs)
    assert {name: contents(workspace.graph(name)) for name in theirs} == theirs


def test_a_graph_that_a_study_was_appended_to_outlives_it(workspace, build):
    graph = build(problem("mine", 40)[:38], "mine")
    graph.tag("fingers", regex="fingers")
    counts = workspace.ingest_all(problem("mine", 40) + problem("other"), append=True)
    assert counts[["graph", "stored"]].to_numpy().tolist() == [["mine", 2], ["other", 8]]
    workspace.remove(counts.attrs["study"])
    assert "other" not in names(workspace) and graph.traces().rollouts["fingers"].sum() == 10


def test_a_graph_that_the_user_put_in_a_problems_place_outlives_the_study(workspace, build):
    workspace.ingest_all(problems("ab"), "swapped")
    build(problem("mine"), "swapped-a")
    workspace.remove("swapped")
    assert {"swapped-a", "swapped-b"} & names(workspace) == {"swapped-a"}


def test_a_study_that_a_function_graded_asks_for_it_again(workspace):
    def first_word(response):
        return response.split()[0]

    rows = [{"problem": name, "response": "7 or 9", "expected": 7} for name in "abc"]
    workspace.ingest_all(rows[:2], "judged", grader=first_word)
    with pytest.raises(InputError, match="graded by a function"):
        workspace.ingest_all(rows[2:], "judged", append=True)
    workspace.ingest_all(rows[2:], "judged", append=True, grader=first_word)
    assert workspace.study("judged").traces().rollouts["correct"].tolist() == [True] * 3


def test_a_graph_in_another_study_outlives_its_own_and_is_replaced_in_both(workspace):
    workspace.ingest_all(problems("abc"), "source")
    pair = workspace.study("pair", ["source-a", "source-b"])
    workspace.ingest_all(problems("ad", 3), "source", replace=True)
    assert pair.traces().rollouts["problem"].value_counts().to_dict() == {"b": 8, "a": 3}
    assert "source-c" not in names(workspace)
    workspace.remove("source")
    assert len(pair.traces().rollouts) == 11 and "source-d" not in names(workspace)
    workspace.remove("pair", all_graphs=True)
    assert "source-a" not in names(workspace)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (problems("cd"), {}),
        (problems("abc"), {}),
        (problems("ab", 9), {}),
        (problems("ab"), {"split": "sentences"}),
        (problems("ab"), {"split": lambda text: [text]}),
    ],
)
def test_a_taken_name_needs_append_or_replace(workspace, capsys, rows, options):
    workspace.ingest_all(problems("ab"), "taken")
    assert workspace.ingest_all(problems("ab"), "taken")["stored"].sum() == 0
    assert "stored already" in capsys.readouterr().err
    with pytest.raises(InputError, match=r"A study named taken exists.*replace.*append"):
        workspace.ingest_all(rows, "taken", **options)


def test_files_of_one_name_do_not_replace_each_others_study(workspace, write):
    first = workspace.ingest_all(write(problems("ab"), "one/out.jsonl"))
    second = workspace.ingest_all(write(problems("cd"), "two/out.jsonl"), replace=True)
    assert first.attrs["study"] != second.attrs["study"] and set("abcd") <= names(workspace)


def test_a_bad_embedder_shows_before_the_study_is_replaced(workspace):
    workspace.ingest_all(problems("ab"), "safe")
    with pytest.raises(InputError, match="Name the model"):
        workspace.ingest_all(problems("cd"), "safe", replace=True, embedder="http://127.0.0.1")
    assert set(workspace.study("safe").traces().rollouts["problem"]) == set("ab")


def test_a_problem_with_no_reasoning_is_kept(workspace):
    workspace.ingest_all([*problem("a"), {"problem": "mute", "reasoning": " ", "id": 1}], "quiet")
    assert workspace.study("quiet").traces().lengths[-1] == 0
    with pytest.raises(InputError, match="No rollout of quiet-mute has any reasoning"):
        workspace.graph("quiet-mute").traces()


def test_a_study_past_the_limit_is_refused_whole(workspace, monkeypatch):
    monkeypatch.setattr(plan_study, "MAX_STUDY_ROLLOUTS", 20)
    workspace.ingest_all(problems("ab"), "full")
    with pytest.raises(InputError, match="would have 24 rollouts"):
        workspace.ingest_all(problems("c"), "full", append=True)
    assert "full-c" not in names(workspace)


def test_the_trips_to_the_database_do_not_grow_with_the_problems(workspace, monkeypatch):
    # A finding reads its own example, and a larger study has more findings.
    monkeypatch.setattr(run, "study_headlines", lambda *given: [])
    trips = []
    for holder, name in ((Transaction, "run"), (Database, "stream")):
        real = getattr(holder, name)

        def counting(self, statement, /, real=real, **parameters):
            trips.append(statement)
            return real(self, statement, **parameters)

        monkeypatch.setattr(holder, name, counting)

    def trips_for(count):
        trips.clear()
        some = [f"p{at}" for at in range(count)]
        workspace.ingest_all(problems(some, 2, checkpoint=1), "many", cues=made_up.CUES)
        workspace.ingest_all(problems(some, 2, checkpoint=2), "many", append=True)
        snapshot = workspace.study("many")._snapshot
        assert len(snapshot.records) == len(snapshot.steps.starts) == len(snapshot.traces.rows)
        workspace.remove("many")
        return len(trips)

    assert trips_for(45) <= trips_for(5) + 10


def test_removing_a_study_forgets_its_cached_text(workspace):
    workspace.ingest_all(problems("ab"), "private")
    workspace.study("private").traces()
    assert any(cache._folder_of("private").rglob("*-*"))
    workspace.remove("private")
    assert not cache._folder_of("private").exists() and strays(workspace) == 0


def test_the_commands_treat_a_study_as_one_thing(workspace, cli, write):
    path = write(problems(["first", "second"]), "listed.jsonl")
    assert cli("ingest", path, "--name", "listed").status == 0
    listing = cli("list").out
    assert "listed " in listing and "listed-first" not in listing
    assert "listed-first" in cli("list", "--problems").out
    shown = cli("show", "listed", "--where", "problem=second", "--format", "json")
    assert [row["graph"] for row in json.loads(shown.out)] == ["listed-second"]
    outcome = cli("routes", "listed")
    assert outcome.status == 2 and "one of its problems, such as: listed-first" in outcome.err
    assert clustered(workspace, "listed") == 0
