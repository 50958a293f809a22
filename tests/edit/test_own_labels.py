"""Tags, properties, theme names and parts of the researcher's own."""

import numpy as np
import pandas as pd
import pytest

from cotgraph.errors import InputError
from tests import made_up
from tests.store.checks import assert_reconciles, contents

ROWS = made_up.goats()


@pytest.fixture(scope="module")
def graph(build):
    return build(ROWS, "tagged", themes=4)


def tagged(graph, name):
    return graph.traces(where={name: True}).rollouts["ordinal"].tolist()


@pytest.mark.parametrize(
    "rule",
    [
        {"regex": "FINGERS?"},
        {"like": ["I counted on my fingers.", "My fingers agree."], "unlike": "Let me check."},
        {"function": lambda text: "fingers" in text},
        {"table": pd.DataFrame({"id": [f"r{at}" for at in range(0, 40, 4)], "index": 5})},
    ],
    ids=lambda rule: next(iter(rule)),
)
def test_each_kind_of_rule_marks_the_same_steps(graph, rule):
    matched = graph.tag("fingers", **rule).query("tagged")
    assert matched[["text", "steps"]].to_numpy().tolist() == [
        ["Counting on my fingers agrees.", 10]
    ]
    assert tagged(graph, "fingers") == list(range(0, 40, 4))
    assert set(graph.query("tag_steps", tag="fingers")["text"]) == {
        "Counting on my fingers agrees."
    }


def test_tags_overlap_and_work_in_compare_why_and_predict(graph):
    graph.tag("adds", regex="addition")
    graph.tag("simple", regex="simple")
    assert sorted(graph.query("rollout_steps", ordinal=15)["tags"][2]) == ["adds", "simple"]
    row = (
        graph.compare("model")
        .query("level == 'tag' & item == 'adds' & measure == 'presence'")
        .iloc[0]
    )
    assert (row["rate_big"], row["rate_small"]) == (0.25, 0.75)
    assert graph.why("adds")["significant"][0]
    assert graph.predict(made_up.ADD, target="adds")["prediction"][0] == "true"
    graph.tag("simple", remove=True)
    assert "simple" not in graph.traces().properties


def fails_on_sums(text):
    return 1 / ("+" not in text)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"regex": "(open"}, "regular expression"),
        ({"regex": r"^(?:(.)|(.)|(.))*\1\2\3\d"}, "takes too long"),
        ({"function": fails_on_sums}, "The function failed on 'We get 3"),
        ({"table": pd.DataFrame({"id": ["nobody"], "index": [0]})}, "nobody"),
        ({}, "Give one of"),
    ],
)
def test_a_bad_rule_is_named_and_changes_nothing(graph, rule, cause):
    version = graph.version
    with pytest.raises(InputError, match=cause):
        graph.tag("broken", **rule)
    assert graph.version == version


def test_a_property_is_added_from_a_file_as_people_save_it(graph, cli, write):
    path = write("My notes\n\nID;Verdict\nr0;odd\n\nr3;odd\nr4;fine\n", "notes.csv")
    assert cli("add-properties", "tagged", path).status == 0
    assert graph.traces(where={"Verdict": "odd"}).rollouts["ordinal"].tolist() == [0, 3]
    assert "--replace" in cli("add-properties", "tagged", path).err


@pytest.mark.parametrize("first", [36, 20], ids=["in place", "rebuilt"])
def test_rules_and_theme_names_survive_an_append(build, workspace, first):
    graph = build(ROWS[:first], "growing", themes=4)
    graph.tag("fingers", regex="fingers")
    graph.themes(rename={0: "Reads the problem"}, join=[1, 2])
    before = graph.traces()
    notes = workspace.ingest_all(ROWS[first:], "growing", append=True).attrs["notes"]
    assert tagged(graph, "fingers") == list(range(0, 40, 4))
    assert (len(graph.themes()), graph.themes()["label"][0]) == (3, "Reads the problem")
    assert_reconciles(graph)
    assert any("Every id stays" in text for text in notes) == (first == 36)
    if first == 36:
        assert (
            graph.traces().paths.items[: len(before.paths.items)].tolist()
            == before.paths.items.tolist()
        )


def test_new_steps_join_clusters_only_where_nothing_conflicts(build, workspace):
    graph = build(ROWS, "placed", themes=4)
    count = len(graph.traces().clusters)
    new = {**ROWS[0], "id": "new", "reasoning": "The pens are all the same. We get 3 * 4 = 13."}
    workspace.ingest([new], "placed", append=True)
    assert graph.traces().paths[40].tolist() == [graph.traces().paths[0][1], count]
    assert_reconciles(graph)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (
            [{"prompt": "Name the capital of Peru, and say why.", "reasoning": "Lima."}],
            "another problem",
        ),
        ([{**ROWS[0], "correct": False}], "another answer or grade"),
    ],
)
def test_an_append_that_would_store_something_wrong_is_refused(graph, workspace, rows, cause):
    before = contents(graph)
    with pytest.raises(InputError, match=cause):
        workspace.ingest(rows, "tagged", append=True)
    assert contents(graph) == before


def test_rows_with_no_id_that_come_again_with_another_column_stand_once(build, workspace):
    rows = [{"reasoning": f"There are {at} goats."} for at in range(25)]
    build(rows[:20], "unnamed", themes=1)
    graph = workspace.ingest([row | {"batch": 2} for row in rows], "unnamed", append=True)
    assert len(graph.records()) == 25


def by_letters(texts):
    return np.array(
        [[text.lower().count(letter) - 0.2 for letter in "bcdfghjklmpqvwxyz"] for text in texts]
    )


def test_an_embedder_and_a_splitter_of_ones_own(workspace):
    rows = [{"reasoning": "vvv www | qqq zzz | www vvv"}] * 2
    graph = workspace.ingest(
        rows,
        "own",
        embedder=by_letters,
        split=lambda text: text.split(" | "),
        judge="none",
        threshold=0.99,
        themes=1,
    )
    assert graph.query("rollout_steps", ordinal=0)["text"].tolist() == [
        "vvv www",
        "qqq zzz",
        "www vvv",
    ]
    assert graph.traces().paths[0].tolist() == [0, 1, 0]
