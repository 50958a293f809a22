"""What a notebook shows of a graph or a study. It reads only their counts."""

from cotgraph.report.parts import part
from cotgraph.store.graphs import StoredGraph
from cotgraph.store.studies import StoredStudy

_TO_TRY = {
    "Graph": [".why()", '.compare("model")', ".mosaic()", '.report("report.html")'],
    "Study": [".findings()", '.compare("model")', ".trend()", '.report("report.html")'],
}


def graph_card(graph: StoredGraph) -> str:
    names = (
        ["rollouts", "steps", "clusters", "themes"] if graph.clustered else ["rollouts", "steps"]
    )
    counts = {name: graph.fields[name] for name in names}
    return part("card", "Graph", graph.name, counts, _TO_TRY["Graph"])


def study_card(study: StoredStudy) -> str:
    totals = study.totals
    counts = {
        "problems": totals["graphs"],
        "rollouts": totals["rollouts"],
        "steps": totals["steps"],
    }
    return part("card", "Study", study.name, counts, _TO_TRY["Study"])
