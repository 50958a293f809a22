"""The dashboard in a real Chromium."""

import json
import socket
from urllib.parse import urlsplit

import psutil
import pytest

from cotgraph import server
from cotgraph.plotting import layout
from tests import made_up
from tests.conftest import SMALL_EMBEDDER
from tests.dashboard.driving import Screen, chromium, serving
from tests.llm.stand_in import StandIn

VIEWS = {
    "Graph": "Filter and trace",
    "Cluster": "Steps that contain",
    "Rollouts": "A farmer has 3 pens",
    "Strategies": "Commonest algorithms",
    "Compare": "tests are significant",
    "Predict": "The reasoning so far",
    "Cypher": "The graph model",
    "Import": "Import rollouts",
    "Overview": "How the reasoning flows",
}
HOSTILE = "<img src=/leak.png> ![a](/leak.png) $x$ `b` **c** {b}"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def dashboard(goats):
    with serving("dashboard") as served:
        yield served


@pytest.fixture
def screen(browser, dashboard):
    """Every test also checks that no view failed and that no request left the dashboard."""
    screen = Screen(browser, dashboard[0])
    yield screen
    assert not screen.page.get_by_test_id("stException").all_inner_texts()
    asked = [urlsplit(url) for url in screen.requests if not url.startswith(("data:", "blob:"))]
    assert {url.netloc for url in asked} == {urlsplit(screen.url).netloc}
    assert not [url for url in asked if url.path == "/leak.png"]
    screen.page.close()


def fill(screen, label, text):
    screen.page.get_by_label(label, exact=True).fill(text)


def wait_for(screen, text):
    screen.page.get_by_text(text).first.wait_for()
    screen.settle()


def cells(screen, table):
    found = screen.page.locator(f".st-key-table-{table} td")
    found.first.wait_for(state="attached")
    return found.all_text_contents()


def test_every_view_opens_and_the_server_listens_on_loopback_only(screen, dashboard):
    screen.open(graph="goats")
    for view, text in VIEWS.items():
        assert text in screen.view(view).text
        assert not screen.page.get_by_test_id("stException").count()
    sockets = psutil.Process(dashboard[1].pid).net_connections()
    assert {end.ip for each in sockets for end in (each.laddr, each.raddr) if end} == {"127.0.0.1"}


def test_from_the_picture_to_a_rollouts_text_and_back_by_its_link(screen, goats):
    screen.open(graph="goats").click_node("themes", *layout.place(goats.flow())[1])
    assert "theme=" in screen.page.evaluate("location.search")
    screen.open(graph="goats", view="Graph", level="cluster", text="addition")
    screen.click_node("graph", 1 / 2, 1 / 4)
    assert cells(screen, "wordings") == ["Simple addition will do.", "20", "20"]
    screen.click_row("steps")
    screen.page.reload()
    assert "Rollout 15 · big · answer 7 ✗" in screen.settle().text
    assert screen.page.locator(".trace").inner_text() == made_up.goats()[15]["reasoning"]
    assert screen.page.locator(".trace .marked").inner_text() == "Simple addition will do."


@pytest.mark.parametrize(
    ("state", "text"),
    [
        ({"view": "Graph", "mode": "difference"}, "more in big"),
        ({"view": "Graph", "mode": "two", "colour": "entropy", "trace": [0, 21]}, "rollout 21"),
        (
            {"view": "Graph", "mode": "one", "value": "small", "colour": "even=true"},
            "20 of 40 rollouts",
        ),
        (
            {"view": "Graph", "level": "cluster", "colour": "role", "plain": 1, "loopless": 1},
            "18% of the steps",
        ),
        (
            {"view": "Graph", "length": [7, 7], "entropy": ["x", 9], "size": "-3"},
            "30 of 40 rollouts",
        ),
        (
            {
                "view": "Rollouts",
                "pattern": "add > check",
                "by": "model",
                "value": "small",
                "beside": 0,
            },
            "3 of 40",
        ),
        ({"view": "Predict", "rollout": 1, "evaluate": 1}, "Brier score"),
        ({"view": "Predict", "prefix": "Quasars shine."}, "this is the base rate"),
        ({"view": "Nowhere", "graph": "gone"}, "There is no graph named gone"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_address_holds_a_views_state(screen, state, text):
    assert text in screen.open(**{"graph": "goats"} | state).text


def test_a_click_on_an_edge_shows_the_passages(screen):
    screen.open(graph="goats", view="Strategies", by="correct", value="true")
    (x0, y0), (x1, y1) = (screen.point("switches", at / 3, at / 3) for at in (1, 2))
    bend = 0.28 / 2  # The middle of a quadratic curve lies half way to its control point.
    screen.act(
        lambda: screen.page.mouse.click(
            (x0 + x1) / 2 - bend * (y1 - y0), (y0 + y1) / 2 + bend * (x1 - x0)
        )
    )
    assert cells(screen, "passages")[:3] == ["0", "We get 3 * 4 = 12.", "Let me double-check that."]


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


def test_a_view_opens_its_cypher_in_the_console_and_downloads_its_picture(screen):
    screen.open(graph="goats")
    with screen.page.expect_download() as download:
        screen.press("SVG")
    assert "Answer: 12" in download.value.path().read_text()
    screen.expand("The Cypher behind this view")
    screen.act(lambda: screen.press("Open in the console"))
    assert cells(screen, "result")[:3] == ["12", "✓ right", "20"]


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
    wait_for(screen, "sum · Add")
    assert graph.strategies()["rollouts"].tolist() == [20]


def test_hostile_text_appears_as_typed_and_an_ungraded_graph_gets_a_hint(screen, build):
    rows = [
        {"prompt": HOSTILE, "reasoning": HOSTILE, "model": HOSTILE + "ab"[at % 2]}
        for at in range(20)
    ]
    build(
        rows,
        HOSTILE,
        cues={"<i": {"description": HOSTILE, "cues": ["img"]}},
        split="sentences",
    )
    assert "No rollout is graded" in screen.open(graph=HOSTILE).text
    for view in ("Overview", "Rollouts", "Strategies", "Compare", "Cluster"):
        assert HOSTILE in screen.open(graph=HOSTILE, view=view, cluster=0, level="cluster").text, (
            view
        )
        assert not screen.page.locator("[data-testid=stMain] :is(img, .katex)").count()
    screen.open(graph=HOSTILE, view="Graph", level="cluster")
    assert cells(screen, "nodes")[0] == HOSTILE
    screen.page.mouse.move(*screen.point("graph", 1 / 2, 1 / 2))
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
            screen.page.get_by_label("Skip broken lines").press("Space")
            fill(screen, "Embedder", SMALL_EMBEDDER)
            screen.page.keyboard.press("Enter")
            screen.settle().press("Build")
            wait_for(screen, "Read 41: stored 40")
            screen.press("Open the graph")
            wait_for(screen, "How the reasoning flows")
            server.stop(home)
            assert "The database cannot be reached" in screen.view("Graph").text
            screen.press("Start it, or connect again")
            wait_for(screen, "Filter and trace")
    finally:
        server.stop(home)


def test_a_port_that_is_taken_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("dashboard", "--port", taken.getsockname()[1])
    assert (outcome.status, "is taken" in outcome.err) == (2, True)
