"""How well themes agree with cue labels, beside k-means on the steps' embeddings.

python benchmarks/themes.py ROLLOUTS.jsonl...     (each with its cues in ROLLOUTS.cues.json)
"""

import sys
from pathlib import Path

import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score

import cotgraph
from cotgraph.embeddings import embed, local_encoder
from cotgraph.ingest.steps.split import split_steps


def agreement(graph):
    """With one theme more than there are strategies; over all steps, and over the labelled ones."""
    count = len(graph.cues()) + 1
    graph.themes(count)
    traces = graph.traces()
    cued = traces.labels("strategy").items
    texts = [step.text for rollout in graph.records() for step in split_steps(rollout.reasoning)]
    vectors = embed(texts, local_encoder(graph.settings.embedder))
    found = {
        "themes": traces.clusters["theme"].to_numpy()[traces.paths.items],
        "k-means": KMeans(count, n_init=10, random_state=0).fit_predict(vectors),
    }
    return {
        f"{method}, {steps}": adjusted_mutual_info_score(cued[chosen], labels[chosen])
        for steps, chosen in {"all steps": cued >= -1, "labelled": cued >= 0}.items()
        for method, labels in found.items()
    }


def main():
    rows = {}
    with cotgraph.connect() as workspace:
        for path in map(Path, sys.argv[1:]):
            cues = path.with_suffix(".cues.json")
            graph = workspace.ingest(path, "benchmark", cues=cues, replace=True)
            rows[path.stem] = agreement(graph)
        workspace.remove("benchmark")
    table = pd.DataFrame(rows)
    print(table.assign(mean=table.mean(axis=1)).round(2).to_string())


if __name__ == "__main__":
    main()
