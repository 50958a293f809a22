"""How long a user waits: commands, named queries, predictions and dashboard views on a stored graph.

python -m benchmarks.latency GRAPH [--by PROPERTY] [--only commands|queries|prediction|views]
"""

import argparse
import statistics
import subprocess
import sys
import time

import cotgraph
from benchmarks.timing import timed
from cotgraph.plotting import layout
from cotgraph.queries.catalog import named_queries
from tests.dashboard.driving import Screen, chromium, serving

VIEWS = ["Graph", "Cluster", "Rollouts", "Strategies", "Compare", "Predict", "Cypher", "Overview"]
GIVEN = {"cluster": 0, "clusters": "0,1", "text": "answer", "ordinal": 0, "pattern": "0 > 1"}
GIVEN |= {"source": "0", "target": "1", "level": "theme"}


def show(what, *seconds):
    print(f"{what:44}", *(f"{each:7.2f} s" for each in seconds), flush=True)


def commands(graph, by):
    for command in (
        ["--help"],
        ["query", "top_clusters", "--graph", graph.name],
        ["compare", graph.name, "--by", by],
    ):
        arguments = [sys.executable, "-m", "cotgraph", *command]
        runs = [
            timed(subprocess.run, arguments, check=True, capture_output=True)[0] for _ in range(3)
        ]
        show(" ".join(command), statistics.median(runs))


def queries(graph, by):
    for name, query in named_queries().items():
        given = {
            each.name: GIVEN[each.name]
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


def views(graph, by):
    """Each is timed until its charts are drawn: at its first visit, and again."""
    with serving("dashboard") as (url, _), chromium() as browser:
        screen = Screen(browser, url, height=1000)
        show("the first page", drawn(screen.open, graph=graph.name))
        first, again = ({view: drawn(screen.view, view) for view in VIEWS} for _ in range(2))
        for view in VIEWS:
            show(view, first[view], again[view])
        point = layout.place(graph.flow(max_answers=3))[1]
        show("a click on a theme", drawn(screen.click_node, "themes", *point))
        show("a click on a cluster", drawn(screen.click_row, "nodes"))
        show("a click on a step", drawn(screen.click_row, "steps"))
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
        for name in options.only or parts:
            parts[name](workspace.graph(options.graph), options.by)


if __name__ == "__main__":
    main()
