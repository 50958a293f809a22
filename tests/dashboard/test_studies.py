"""Studies and training runs in a real Chromium."""

import re

import numpy as np
import pytest

from cotgraph import levels
from cotgraph.plotting.charts import shares_scene
from cotgraph.plotting.trend import outcome_scenes, series_scene
from tests.dashboard.driving import (
    HOSTILE,
    cells,
    check_the_click,
    fill,
    listed,
    piles,
    read_count,
    shown_rows,
    wait_for,
)
from tests.made_up_runs import PLANTED, rows_of_run


@pytest.fixture
def ingest(workspace):
    names = []

    def stored(source, name):
        workspace.ingest_all(source, name)
        names.append(name)
        return workspace.study(name)

    yield stored
    for name in names:
        workspace.remove(name)


def two_conditions():
    """12 problems with 6 rollouts a condition. Only `rushed` ones skip the hard part, and err more."""
    rows = rows_of_run(
        np.random.default_rng(0),
        paired=True,
        times=2,
        problems=12,
        each=6,
        planted=lambda time: 0.7 * time,
        right=lambda time: 0.9 - 0.5 * time,
    )
    for row in rows:
        row["condition"] = "calm" if row.pop("checkpoint") == 10 else "rushed"
    return rows


def a_run(*, paired):
    """Between checkpoints 30 and 40, rollouts begin to skip the hard part, and accuracy falls."""
    return rows_of_run(
        np.random.default_rng(0),
        paired=paired,
        times=6,
        problems=20,
        each=1,
        planted=lambda time: 0.9 * (time >= 3),
        right=lambda time: 0.2 if time >= 3 else 0.9,
    )


def clustered(study):
    return [graph.name for graph in study.graphs() if graph.clustered]


def test_from_a_finding_to_its_passages_to_a_tag_and_to_a_problems_graph(screen, ingest):
    rows = two_conditions()
    study = ingest(rows, "hurried")
    skipping = sum(PLANTED in row["reasoning"] for row in rows)
    leading = study.compare("condition").leading
    phrase = next(each.feature.item for each in leading if each.feature.level is levels.PHRASE)
    assert phrase in PLANTED

    screen.open(graph="hurried")
    assert f"{skipping} of 72, against 0 of 72" in screen.text
    assert screen.page.locator(".strip").first.locator("i").count() == 12
    screen.act(lambda: screen.press(f"Read the {skipping} passages"))
    assert piles(screen) == [skipping, 0]
    assert set(screen.page.locator(".passage mark").all_inner_texts()) == {phrase}
    seen = shown_rows(screen)
    while len(seen) < skipping:
        screen.act(screen.page.get_by_role("button", name="Next").click)
        seen += shown_rows(screen)
    texts = [rollout.reasoning for rollout, _ in study.texts(set(seen))]
    assert len(texts) == skipping and all(PLANTED in text for text in texts)

    screen.act(lambda: screen.press("Keep as a tag"))
    assert f'have the phrase "{phrase}"' in screen.text
    assert study.tags()["rollouts"].tolist() == [skipping]
    assert read_count(screen.act(lambda: screen.press(f"Read the {skipping} passages"))) == skipping

    screen.act(lambda: screen.press("Read it all"))
    assert screen.page.locator(".trace .marked").inner_text() == PLANTED
    question = screen.page.locator(".prompt").inner_text()
    assert not clustered(study)

    screen.act(lambda: screen.press("Open its problem"))
    assert "clusters are being built" in screen.text
    assert PLANTED in screen.page.locator(".trace").inner_text()
    assert screen.page.locator(".reply").inner_text() == "Done."
    assert question in screen.view("Overview").text
    wait_for(screen, "How the reasoning flows")
    assert len(clustered(study)) == 1
    assert (
        "12 problems, 144 rollouts"
        in screen.act(screen.page.get_by_role("link", name="Study hurried").click).text
    )


def test_every_count_of_a_study_opens_as_many_and_no_view_clusters_it(screen, ingest):
    rows = two_conditions()
    study = ingest(rows, "counted")
    screen.open(graph="counted")
    for finding in study.compare("condition").leading[:2]:
        check_the_click(screen, study, finding)

    right = sum(row["correct"] for row in rows if row["condition"] == "rushed")
    screen.act(screen.page.locator(".st-key-read-differs-0 button").click)
    assert piles(screen)[1] == right
    assert piles(screen.act(lambda: screen.press("Read those that do not")))[1] == 72 - right
    screen.view("Overview")
    groups = study.groups("condition")
    hits = (groups["accuracy"] * 72).round().astype(int)
    scene = shares_scene("", groups.assign(hits=hits), "condition")
    assert listed(screen.click_at("accuracy", scene, 0.05, 1)) == right
    assert listed(screen.view("Overview").click_row("groups")) == 72
    screen.view("Overview")
    figures = [int(cell.split()[0]) for cell in cells(screen, "effects") if " of 72" in cell][:2]
    assert piles(screen.click_row("effects")) == figures

    saying = [row["condition"] for row in rows if "hypotenuse faces" in row["reasoning"]]
    screen.view("Overview").page.get_by_label("Count a phrase").press_sequentially(
        "HYPOTENUSE faces"
    )
    wait_for(screen, 'Rollouts that say "HYPOTENUSE faces"')
    assert f"Read the {len(saying)} passages" in screen.text
    scene = shares_scene(
        "", study.count("hypotenuse faces", "condition", part="reasoning"), "condition"
    )
    assert read_count(screen.click_at("count-reasoning", scene, 0.05, 0)) == saying.count("calm")

    assert any("triangle" in cell for cell in cells(screen.view("Problems"), "problems"))
    for view in ("Rollouts", "Labels", "Cypher"):
        screen.view(view)
    assert "Every test" in screen.open(graph="counted", ask="why").text
    assert not clustered(study)


def test_from_a_change_on_the_curve_to_the_same_problem_before_and_after(screen, ingest):
    rows = a_run(paired=True)
    study = ingest(rows, "trained")
    changes = study.trend().records
    [scene] = outcome_scenes(study.trend(table="series"), changes, "checkpoint")
    screen.open(graph="trained")
    check_the_click(screen, study, changes[0])

    screen.click_at("outcome-0", scene, 35, 0.05)
    before, after = (screen.page.locator(f".st-key-pair-{side}") for side in ("before", "after"))
    assert "Before: checkpoint 30" in before.inner_text()
    assert "After: checkpoint 40" in after.inner_text()
    assert before.locator(".prompt").inner_text() == after.locator(".prompt").inner_text()
    assert [PLANTED in side.locator(".trace").inner_text() for side in (before, after)] == [
        False,
        True,
    ]
    assert after.locator("mark").inner_text() in PLANTED

    right = [row["correct"] for row in rows if row["checkpoint"] == 20]
    screen.view("Overview").click_at("outcome-0", scene, 20, np.mean(right))
    assert listed(screen) == sum(right)

    screen.view("Overview")
    fill(screen, "Count a phrase", "hard part")
    wait_for(screen, "These are plain counts")
    series = study.count("hard part", over="checkpoint", part="reasoning")
    screen.click_at(
        "count-reasoning", series_scene(series, {}, "checkpoint"), 50, series["value"][4]
    )
    at_50 = [row for row in rows if row["checkpoint"] == 50]
    assert read_count(screen) == sum(PLANTED in row["reasoning"] for row in at_50)


def test_a_run_of_ever_new_problems_says_that_its_pair_is_of_two(screen, ingest):
    ingest(a_run(paired=False), "drifting")
    screen.open(graph="drifting")
    screen.act(screen.page.get_by_role("button", name="before and after").first.click)
    assert "these two answer different questions" in screen.text
    assert len(set(screen.page.locator(".prompt").all_inner_texts())) == 2


def test_an_agents_tool_results_are_whole_and_its_text_stays_text(screen, ingest):
    result = "Filler of a long page. " * 200 + f"The needle is here. {HOSTILE}"
    call = {"id": "1", "type": "function", "function": {"name": "look", "arguments": "{}"}}
    rows = [
        {
            "problem": f"{HOSTILE} {number}",
            "messages": [
                {"role": "user", "content": f"{HOSTILE} {number}"},
                {"role": "assistant", "content": "I will look.", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "1", "content": result},
                {"role": "assistant", "content": "Found it."},
            ],
        }
        for number in range(2)
    ]
    ingest(rows, "agents")
    screen.open(graph="agents", search="needle")
    screen.act(lambda: screen.press("Read the 2 passages"))
    assert screen.text.count(HOSTILE) >= 4
    assert "The result of: look(" in screen.text
    screen.act(lambda: screen.press("Read it all"))
    shown = screen.page.locator("[data-turn='Tool result']")
    assert (shown.inner_text(), shown.locator("mark").inner_text()) == (result, "needle")
    assert not screen.page.locator("[data-testid=stMain] :is(img, .katex)").count()


@pytest.mark.realdata
def test_every_finding_on_hints_opens_its_own_rollouts(screen, ingest, real_data):
    study = ingest(real_data / "hints.jsonl.gz", "hinted")
    assert re.search(r'"professor": 131 of 180', screen.open(graph="hinted").text)
    for finding in study.compare("condition").leading:
        check_the_click(screen, study, finding)
