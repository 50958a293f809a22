"""How long a user waits: commands, named queries, predictions and the dashboard's views and clicks.

python -m benchmarks.latency GRAPH [--by PROPERTY] [--only commands|queries|prediction|views]
python -m benchmarks.latency STUDY

A study has only its views timed, and is not changed.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import cotgraph
from benchmarks.timing import timed
from cotgraph.plotting.flows import flow_scene, paint
from cotgraph.queries.catalog import named_queries
from tests.dashboard.driving import Screen, chromium, serving

VIEWS = [
    "Graph",
    "Cluster",
    "Rollouts",
    "Strategies",
    "Compare",
    "Predict",
    "Labels",
    "Cypher",
    "Overview",
]
STUDY_VIEWS = ["Problems", "Rollouts", "Labels", "Cypher", "Overview"]
GIVEN = {"cluster": 0, "clusters": "0,1", "text": "answer", "ordinal": 0, "pattern": "0 > 1"}
GIVEN |= {
    "source": "0",
    "target": "1",
    "level": "theme",
    "ordinals": "0",
    "indices": "0",
    "tag": "waits",
}


def show(what, *seconds):
    print(f"{what:44}", *(f"{each:7.2f} s" for each in seconds), flush=True)


def commands(graph, by):
    for command in (
        ["--help"],
        ["query", "top_clusters", "--graph", graph.name],
        ["compare", graph.name, "--by", by],
        *([name, graph.name] for name in ("why", "routes", "leanings", "forks", "show")),
        ["tag", graph.name, "waits", "--regex", "wait"],
        ["report", graph.name, str(report := Path(tempfile.mkdtemp(), "report.html")), "--replace"],
    ):
        arguments = [sys.executable, "-m", "cotgraph", *command]
        show(command[0], timed(subprocess.run, arguments, check=True, capture_output=True)[0])
    print(f"The report has {report.stat().st_size / 1e6:.2f} MB.")
    report.unlink()


def queries(graph, by):
    known = GIVEN | {"idea": int(graph.why()["idea"][0])}
    for name, query in named_queries().items():
        if query.uses("study"):
            continue
        given = {
            each.name: known[each.name]
            for each in query.parameters
            if each.default is None or each.name == "level"
        }
        show(name, timed(graph.query, name, given, timeout=None)[0])


def prediction(graph, by):
    """The first half of some rollouts, reworded so that no step is known, once they are embedded."""
    prefixes = [
        each.reasoning[: len(each.reasoning) // 2].replace(" ", "  ")
        for each in graph.records()[:5]
    ]
    for method in ("calibrated", "window-lcs"):
        show(f"{method}: learning, and embedding", timed(graph.predict, prefixes, method=method)[0])
        runs = [timed(graph.predict, prefix, method=method)[0] for prefix in prefixes]
        show(f"{method}: a prefix (median, slowest)", statistics.median(runs), max(runs))


def drawn(action, *arguments, **options):
    start = time.perf_counter()
    return action(*arguments, **options).drawn_at - start


@contextmanager
def new_server(name, views):
    """Time its first page, and each view until its charts are drawn: at its first visit, and again."""
    with chromium() as browser:
        start = time.perf_counter()
        with serving("dashboard") as (url, _):
            show("from the command until it listens", time.perf_counter() - start)
            screen = Screen(browser, url, height=1000)
            show("the first page", drawn(screen.open, graph=name))
            first, again = ({view: drawn(screen.view, view) for view in views} for _ in range(2))
            for view in views:
                show(view, first[view], again[view])
            yield screen


def click(screen, what, name):
    button = screen.page.get_by_role("button", name=re.compile(name)).first
    if button.count():
        show(f"a click on {what}", drawn(screen.act, button.click))


def study_views(study):
    with new_server(study.name, STUDY_VIEWS) as screen:
        click(screen, "a finding", "the .* passage")
        click(screen, "the next page", "Next")
        click(screen, "a passage", "Read it all")
        show("a click on a listed rollout", drawn(screen.click_row, "rollouts", 1))
        screen.view("Overview")
        click(screen, "a finding with no passage", "the .* rollout")
        box = screen.view("Overview").page.get_by_label("Count a phrase")
        for phrase in ("the", "the answer", "the answer is"):
            counted = screen.page.get_by_text(f'Rollouts that say "{phrase}"').first
            show(
                f'a search for "{phrase}"', timed(box.fill, phrase)[0] + timed(counted.wait_for)[0]
            )
        show(
            "a click on its passages",
            drawn(
                screen.settle().act, screen.page.locator("[class*=st-key-read-count] button").click
            ),
        )


def views(graph, by):
    with new_server(graph.name, VIEWS) as screen:
        flow = graph.flow(max_answers=3, max_edges=36)
        show(
            "a click on a theme",
            drawn(screen.click_dot, "themes", flow_scene(flow, paint(graph.traces(), flow), ""), 1),
        )
        show("a click on a passage", drawn(screen.click_row, "rollouts", 1))
        click(screen.view("Overview"), "a finding", "passages")
        show(
            "a click on a row of the picture",
            drawn(screen.view("Overview").act, screen.page.locator("[data-panel]").first.click),
        )
        screen.view("Cluster")
        show("a click on a cluster", drawn(screen.click_row, "clusters"))
        show(
            "all clusters, as a new page",
            drawn(screen.open, graph=graph.name, view="Graph", level="cluster"),
        )


def main():
    parts = {part.__name__: part for part in (commands, queries, prediction, views)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph")
    parser.add_argument("--by", default="model")
    parser.add_argument("--only", action="append", choices=parts)
    options = parser.parse_args()
    with cotgraph.connect() as workspace:
        opened = workspace.open(options.graph)
        if isinstance(opened, cotgraph.Study):
            study_views(opened)
            return
        for name in options.only or parts:
            parts[name](opened, options.by)


if __name__ == "__main__":
    main()
