"""The dashboard in a real Chromium."""

import json
import re
import socket
from xml.etree import ElementTree

import psutil
import pytest

from cotgraph import server
from cotgraph.data.settings import TAG_THRESHOLD
from cotgraph.plotting.charts import answers_scene
from cotgraph.plotting.flows import flow_scene, paint, paint_difference
from tests import made_up
from tests.conftest import SMALL_EMBEDDER
from tests.dashboard.driving import (
    HOSTILE,
    Screen,
    cells,
    check_the_click,
    fill,
    listed,
    promised_by,
    read_count,
    serving,
    wait_for,
)
from tests.llm.stand_in import StandIn

pytestmark = pytest.mark.usefixtures("goats")

VIEWS = {
    "Graph": "Filter and trace",
    "Cluster": "Steps that contain",
    "Rollouts": "A farmer has 3 pens",
    "Strategies": "Commonest sequences",
    "Compare": "Every test",
    "Predict": "The reasoning so far",
    "Labels": "Names of the themes",
    "Cypher": "The graph model",
    "Import": "Import rollouts",
    "Overview": "How the reasoning flows",
}


def test_every_view_opens_and_the_server_listens_on_loopback_only(screen, dashboard):
    screen.open(graph="goats")
    for view, text in VIEWS.items():
        assert text in screen.view(view).text
        assert not screen.page.get_by_test_id("stException").count()
    sockets = psutil.Process(dashboard[1].pid).net_connections()
    assert {end.ip for each in sockets for end in (each.laddr, each.raddr) if end} == {"127.0.0.1"}


def scene_of(graph, flow, **options):
    return flow_scene(flow, paint(graph.traces(), flow), graph.name, **options)


def test_from_the_picture_to_a_rollouts_text_and_back_by_its_link(screen, goats):
    screen.open(graph="goats", view="Graph", level="cluster", text="addition")
    screen.click_dot("graph", scene_of(goats, goats.flow("cluster", text="addition")), 1)
    assert cells(screen, "wordings") == ["Simple addition will do.", "20", "20"]
    screen.click_row("steps")
    screen.page.reload()
    assert "Rollout 15 · big · answer 7 ✗" in screen.settle().text
    assert screen.page.locator(".trace").inner_text() == made_up.goats()[15]["reasoning"]
    assert screen.page.locator(".trace .marked").inner_text() == "Simple addition will do."


@pytest.mark.parametrize(
    ("state", "text"),
    [
        ({"view": "Graph", "mode": "one", "value": "small", "trace": 0}, "0 is not among these"),
        ({"view": "Graph", "mode": "difference"}, "more in rollouts of big"),
        ({"view": "Graph", "mode": "two", "colour": "entropy", "trace": [0, 21]}, "rollout 21"),
        (
            {"view": "Graph", "mode": "one", "value": "small", "colour": "even=true"},
            "20 of 40 rollouts",
        ),
        (
            {"view": "Graph", "length": [7, 7], "entropy": ["x", 9], "size": "-3"},
            "30 of 40 rollouts",
        ),
        (
            {
                "view": "Rollouts",
                "pattern": "add > check",
                "level": "role",
                "by": "model",
                "value": "small",
                "beside": 0,
            },
            "3 of 40",
        ),
        ({"view": "Predict", "rollout": 1, "evaluate": 1}, "Brier score"),
        ({"view": "Predict", "prefix": "Quasars shine."}, "this is the base rate"),
        ({"view": "Rollouts", "rollout": 99}, "There is no rollout 99"),
        (
            {"view": "Compare", "by": "correct", "value": "true", "other": "true"},
            "right rollouts against wrong rollouts",
        ),
        ({"view": "Graph", "mode": "difference", "length": [7, 7]}, "Rollouts of big (5)"),
        ({"view": "Predict", "prefix": made_up.MULTIPLY}, "(95% interval"),
        ({"view": "Cypher", "cypher": "switch_graph"}, "The query's result"),
        ({"view": "Cypher", "cypher": "common_paths"}, "The query's result"),
        ({"view": "Nowhere", "graph": "gone"}, "There is no graph named gone"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_address_holds_a_views_state(screen, state, text):
    assert text in screen.open(**{"graph": "goats"} | state).text


def test_a_filter_says_what_share_of_the_steps_it_hides(screen, goats):
    roles = goats.query(
        "MATCH (:Rollout {graph: $graph})-[:HAS_STEP]->()-[:IN_CLUSTER]->(c) RETURN c.role AS role"
    )
    share = roles["role"].eq("restatement").mean()
    assert share >= 40 / 220  # Each rollout opens on the prompt's first sentence.
    state = {"view": "Graph", "level": "cluster", "colour": "role", "plain": 1, "loopless": 1}
    assert f"{share:.0%} of the steps" in screen.open(graph="goats", **state).text


@pytest.fixture(scope="module")
def scattered(build):
    """The goats with many rare answers, which a picture gathers in one node."""
    rows = [
        row | {"response": str(at)} if at % 3 == 0 else row
        for at, row in enumerate(made_up.goats())
    ]
    return build(rows, "scattered", cues=made_up.CUES, themes=4)


def test_every_node_and_edge_of_a_groups_flow_opens_as_many_rollouts_as_it_counts(
    screen, scattered
):
    flow = scattered.flow("strategy", where={"model": "small"}, max_answers=2, max_edges=40)
    scene = scene_of(scattered, flow)
    assert any("other answers" in dot.label for dot in scene.dots)
    screen.open(graph="scattered", view="Strategies", by="model", value="small")
    for mark in [*scene.dots, *scene.links]:
        is_dot = mark in scene.dots
        x, y = (
            screen.point("switches", scene, *mark[:2])
            if is_dot
            else screen.link_middle("switches", scene, mark)
        )
        screen.act(lambda x=x, y=y: screen.page.mouse.click(x, y))
        assert listed(screen) == int(mark.tip[1].split()[0]), mark.tip
        screen.page.go_back()
        wait_for(screen, "Commonest sequences")


def test_every_other_count_opens_as_many_rollouts(screen, scattered):
    buttons = screen.open(graph="scattered").page.get_by_role(
        "button", name=re.compile(r"Read the \d+")
    )
    assert buttons.count() > 3
    for at in range(buttons.count()):
        count = promised_by(buttons.nth(at))
        screen.act(lambda at=at: buttons.nth(at).press("Enter"))
        assert (read_count if "/passages" in screen.page.url else listed)(screen) == count
        screen.page.go_back()
        wait_for(screen, "How the reasoning flows")
    scene = answers_scene(scattered.traces(), "model")
    bar = next(each for each in scene.bars if "other answers" in each.tip[0])
    screen.act(
        lambda: screen.page.mouse.click(
            *screen.point("answers", scene, (bar.start[0] + bar.end[0]) / 2, bar.start[1])
        )
    )
    assert listed(screen) == int(bar.tip[1].split()[0])
    for state, table, column in [
        ({"view": "Strategies"}, "switches", 2),
        ({"view": "Strategies", "level": "role"}, "algorithms", 0),
        ({"view": "Compare"}, "groups", 1),
        ({"view": "Graph", "mode": "difference"}, "others", 1),
        ({"view": "Cluster", "cluster": 0}, "after", 0),
        ({"view": "Cluster", "cluster": 1}, "outcomes", 2),
    ]:
        count = int(cells(screen.open(graph="scattered", **state), table)[column])
        assert listed(screen.click_row(table)) == count, table


def test_a_click_on_a_row_of_the_picture_opens_that_rollout_at_that_step(screen):
    picture = screen.open(graph="goats", colour="strategy").page.locator("[data-panel='1']")
    box = picture.bounding_box()
    screen.act(lambda: picture.click(position={"x": box["width"] * 0.5, "y": box["height"] * 0.5}))
    assert "small · answer 7 ✗" in screen.text
    assert screen.page.locator(".trace .marked").inner_text() in made_up.ADD


def drawn_in(svg):
    """A figure's texts, and the ids of its marks."""
    root = ElementTree.fromstring(svg)
    ids = [each.get("id") for each in root.iter() if re.match(r"(dot|link)-", each.get("id", ""))]
    return " ".join("".join(root.itertext()).split()), ids


@pytest.mark.parametrize("mode", ["all", "one", "two", "difference"])
def test_a_download_is_the_picture_on_the_screen(screen, goats, mode):
    chart, traces = "second" if mode == "two" else "graph", goats.traces()
    screen.open(graph="goats", view="Graph", level="strategy", mode=mode, trace=[21])
    flow = goats.flow(
        "strategy", where={"model": "big"} if mode == "one" else None, max_answers=3, max_edges=36
    )
    parts = {name: flow.of(traces.members({"model": name})) for name in ("big", "small")}
    flow = parts["small"] if mode == "two" else flow
    painted = paint_difference(parts) if mode == "difference" else paint(traces, flow)
    scene = flow_scene(flow, painted, "", traced=[21], paired=mode == "two")
    text, ids = drawn_in(screen.download(chart, "SVG"))
    assert sorted(ids) == sorted(
        [f"dot-{at}" for at in range(len(scene.dots))]
        + [f"link-{at}-from-{each.source}-to-{each.target}" for at, each in enumerate(scene.links)]
    )
    around = screen.page.locator(
        f".st-key-chart-{chart} :is(.heading, .cot-legend span)"
    ).all_inner_texts()
    for label in [*around, *(dot.label for dot in scene.dots)]:
        assert " ".join(label.split()) in text
    for dot in scene.dots:
        screen.page.mouse.move(*screen.point(chart, scene, dot.x, dot.y))
        screen.page.locator(
            f".st-key-chart-{chart} b", has_text=re.compile(f"^{re.escape(dot.tip[0])}$")
        ).wait_for()
    assert screen.download(chart, "PDF").startswith(b"%PDF")


def test_every_finding_of_the_example_opens_its_own_rollouts(screen, florist):
    findings = [*florist.findings().records[:4], *florist.compare("model").leading[:4]]
    assert len(findings) > 4
    screen.open(graph=florist.name)
    for finding in findings:
        check_the_click(screen, florist, finding)


def commit(screen, label, text):
    fill(screen, label, text)
    return screen.act(lambda: screen.page.keyboard.press("Tab"))


def test_a_tag_is_stored_only_after_its_preview_and_shows_its_rule(screen, build):
    graph = build(made_up.goats(), "tagged", themes=3)
    screen.open(graph="tagged", view="Labels")
    commit(screen, "Name of the tag", "fingers")
    commit(screen, "Sentences like these", "Counting on my fingers agrees.")
    assert "Store the tag" not in screen.text
    screen.act(lambda: screen.press("See what it would mark"))
    assert "would mark 10 steps, in 10 of 40 rollouts" in screen.text
    assert "Counting on my fingers agrees." in cells(screen, "matches")
    assert graph.tags().empty
    screen.act(lambda: screen.page.get_by_role("slider").press("ArrowRight"))
    assert "Store the tag" not in screen.text
    screen.act(lambda: screen.press("See what it would mark"))
    screen.act(lambda: screen.press("Store the tag"))
    assert "fingers: 10 steps in 10 rollouts" in screen.text
    assert f"with a score of {TAG_THRESHOLD + 0.01:g} or more" in screen.text
    assert read_count(screen.act(lambda: screen.press("Read the 10 passages"))) == 10


def test_a_double_click_removes_one_tag_and_a_bad_name_leaves_the_page_whole(screen, build):
    graph = build(made_up.goats(), "renamed", themes=3)
    for name in ("fingers", "goats", "pens"):
        graph.tag(name, phrase=name)
    screen.open(graph="renamed", view="Labels")
    screen.act(screen.page.get_by_role("button", name="Remove", exact=True).first.dblclick)
    assert len(graph.tags()) == 3
    screen.act(screen.page.get_by_role("button", name="Remove it for good").dblclick)
    assert graph.tags()["tag"].tolist() == ["goats", "pens"]
    assert "fingers:" not in screen.settle().text
    assert "Remove it for good" not in screen.text
    commit(screen, "Theme 0", "Reads\N{NO-BREAK SPACE}it")
    assert graph.themes()["label"][0] == "Reads it"
    commit(screen, "Theme 1", "Rings\x07")
    assert "A theme's name is a line of text" in screen.text
    assert "Themes to join into one" in screen.text


def test_a_cue_editor_does_not_overwrite_what_was_saved_meanwhile(screen, build):
    graph = build(made_up.goats(), "contested", cues=made_up.CUES, themes=3)
    screen.open(graph="contested", view="Strategies")
    commit(screen, "The cue dictionary, in YAML or JSON", "mine: {cues: [addition]}")
    graph.strategies({"theirs": {"cues": ["multiplication"]}})
    assert "Other cues were saved" in screen.act(lambda: screen.press("Relabel")).text
    assert list(graph.cues()) == ["theirs"]
    screen.act(lambda: screen.page.get_by_label("Replace those with mine").press("Space"))
    screen.act(lambda: screen.press("Relabel"))
    assert list(graph.cues()) == ["mine"]


def test_a_step_of_one_of_two_rollouts_leaves_both_open(screen):
    screen.open(graph="goats", view="Rollouts", rollout=0, beside=21)
    screen.act(screen.page.locator("[class*=st-key-step-beside_step] button").first.click)
    first, second = screen.page.locator(".trace").all()
    assert (first.locator(".marked").count(), second.locator(".marked").count()) == (0, 1)


def test_the_keyboard_passes_through_a_table_without_opening_a_row(screen):
    screen.open(graph="goats", view="Cluster")
    screen.page.get_by_label("Steps that contain", exact=True).focus()
    reached = False
    for key in ["Tab"] * 8:
        screen.page.keyboard.press(key)
        if screen.page.evaluate(
            "!!document.activeElement.closest('.st-key-table-clusters canvas')"
        ):
            reached = True
            screen.page.keyboard.press("ArrowDown")
    screen.page.wait_for_timeout(1000)
    assert reached and "cluster=" not in screen.settle().page.url


def test_a_narrow_screen_scrolls_a_chart_and_not_the_page(screen):
    screen.page.set_viewport_size({"width": 400, "height": 2600})
    screen.open(graph="goats", view="Strategies")
    widths = "each => [each.scrollWidth, each.clientWidth]"
    whole, shown = screen.page.locator(".st-key-scrolling-switches").evaluate(widths)
    assert whole > 800 and shown <= 400
    whole, shown = screen.page.get_by_test_id("stMain").evaluate(widths)
    assert whole == shown


def test_the_parameters_of_one_query_do_not_change_the_next(screen, goats):
    screen.open(graph="goats", view="Cypher", cypher="top_clusters", parameters='{"limit": 1}')
    assert "Rows: 1." in screen.text
    commit(screen, "Cypher", "clusters_by_entropy")
    screen.act(lambda: screen.press("Run"))
    assert len(goats.query("clusters_by_entropy")) > 1
    assert f"Rows: {len(goats.query('clusters_by_entropy'))}." in screen.text


@pytest.mark.parametrize(
    ("view", "label"), [("Cypher", "Cypher"), ("Strategies", "The cue dictionary, in YAML or JSON")]
)
def test_what_was_typed_outlives_a_change_of_view(screen, view, label):
    screen.open(graph="goats", view=view)
    fill(screen, label, "half: [written")
    screen.act(lambda: screen.page.keyboard.press("Tab"))
    screen.view("Cluster").view(view)
    assert screen.page.get_by_label(label, exact=True).input_value() == "half: [written"
    if view == "Strategies":
        with screen.page.expect_download() as download:
            screen.press("The cues")
        assert download.value.path().read_text() == "half: [written"


def test_the_console_runs_a_query_refuses_a_write_and_downloads_text_as_text(screen, goats):
    screen.open(graph="goats", view="Cypher")
    fill(screen, "Cypher", "MATCH (r:Rollout {graph: $graph}) RETURN '=1+1' AS text, count(r) AS n")
    screen.act(lambda: screen.press("Run"))
    assert cells(screen, "result") == ["=1+1", "40"]
    with screen.page.expect_download() as download:
        screen.press("CSV")
    assert download.value.path().read_text("utf-8-sig").splitlines() == ["text,n", "'=1+1,40"]
    fill(screen, "Cypher", "MATCH (r:Rollout) DETACH DELETE r")
    assert "read-only" in screen.act(lambda: screen.press("Run")).text
    assert len(goats.query("MATCH (r:Rollout {graph: $graph}) RETURN r.id")) == 40


def test_a_view_opens_its_cypher_in_the_console(screen):
    screen.open(graph="goats", view="Cluster", search="fingers").expand(
        "The Cypher behind this view"
    )
    screen.act(lambda: screen.press("Open in the console"))
    assert "Counting on my fingers agrees." in cells(screen, "result")


def test_cues_are_proposed_checked_and_applied(screen, build, tmp_path):
    graph = build(made_up.goats(), "edited")
    assert "no cues" in screen.open(graph="edited", view="Strategies").text
    proposal = {"strategies": [{"id": "sum", "description": "Add", "cues": ["addition"]}]}
    with StandIn(lambda body: json.dumps(proposal)) as model:
        screen.expand("Have a language model propose them")
        fill(screen, "Language model", tmp_path.name)
        fill(screen, "Its OpenAI-compatible address", model.url)
        screen.press("Propose cues")
        screen.page.wait_for_function(
            "document.querySelector('textarea').value.includes('addition')"
        )
    screen.settle().press("See the matches")
    wait_for(screen, "Cues that never match: 0 of 1")
    assert not graph.cues()
    screen.press("Relabel")
    wait_for(screen, "Strategies of edited")
    assert graph.strategies()["rollouts"].tolist() == [20]


def test_hostile_text_appears_as_typed_and_an_ungraded_graph_gets_a_hint(screen, build):
    rows = [
        {"prompt": HOSTILE, "reasoning": HOSTILE, "model": HOSTILE + "ab"[at % 2]}
        for at in range(20)
    ]
    graph = build(
        rows,
        HOSTILE,
        cues={"<i": {"description": HOSTILE, "cues": ["img"]}},
        split="sentences",
    )
    assert "No rollout has an answer" in screen.open(graph=HOSTILE).text
    for view in ("Overview", "Rollouts", "Strategies", "Compare", "Cluster"):
        assert HOSTILE in screen.open(graph=HOSTILE, view=view, cluster=0, level="cluster").text, (
            view
        )
        assert not screen.page.locator(
            "[data-testid=stMain] :is(img:not([src^=data]), .katex)"
        ).count()
    screen.open(graph=HOSTILE, view="Graph", level="cluster")
    assert cells(screen, "nodes")[0] == HOSTILE
    screen.page.mouse.move(
        *screen.point("graph", scene := scene_of(graph, graph.flow("cluster")), *scene.dots[1][:2])
    )
    assert screen.page.locator(".st-key-chart-graph b").inner_text() == HOSTILE


def test_an_empty_database_an_import_and_a_stopped_database(browser, tmp_path):
    home, upload = tmp_path / "home", tmp_path / "uploaded.jsonl"
    upload.write_text("".join(json.dumps(row) + "\n" for row in made_up.goats()) + "{broken\n")
    try:
        with serving("dashboard", env={"COTGRAPH_HOME": str(home)}) as (url, _):
            screen = Screen(browser, url, color_scheme="dark").open()
            wait_for(screen, "There is no graph yet")
            screen.page.locator("input[type=file]").first.set_input_files(upload)
            wait_for(screen, "uploaded.jsonl, line 41")
            assert 'pass "Skip broken lines"' in screen.text
            commit(screen, "Embedder", SMALL_EMBEDDER)
            screen.act(lambda: screen.page.get_by_label("Skip broken lines").press("Space"))
            screen.settle().press("Build")
            wait_for(screen, "Building.")
            screen.page.reload()
            wait_for(screen, "Read 41: stored 40")
            screen.press("Open the graph")
            wait_for(screen, "How the reasoning flows")
            server.stop(home)
            assert "The database cannot be reached" in screen.view("Graph").text
            screen.press("Start it, or connect again")
            wait_for(screen, "Filter and trace")
    finally:
        server.stop(home)


def test_an_upload_and_its_form_outlive_an_error_and_a_change_of_view(screen, write):
    screen.open(graph="goats", view="Import")
    screen.page.locator("input[type=file]").first.set_input_files(write(made_up.goats()))
    wait_for(screen, "Name of the graph")
    commit(screen, "Name of the graph", "mine")
    assert "is unknown" in commit(screen, "Encoding", "no such").text
    screen.view("Cluster").view("Import")
    assert "Uploaded earlier: runs.jsonl" in screen.text
    commit(screen, "Encoding", "")
    assert "r0" in cells(screen, "preview")
    assert screen.page.get_by_label("Name of the graph").input_value() == "mine"


def test_a_port_that_is_taken_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("dashboard", "--port", taken.getsockname()[1])
    assert (outcome.status, "is taken" in outcome.err) == (2, True)
