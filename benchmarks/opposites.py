"""How well opposite steps are kept apart, and how many clusters that adds.

python -m benchmarks.opposites [ROLLOUTS...]

Each pair of tests/cases/opposites.jsonl is taken for a cluster, as if the embedder had joined it.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from cotgraph.data.settings import BuildSettings
from cotgraph.embeddings import local_encoder
from cotgraph.embeddings.inferred import basis_for, embed_steps
from cotgraph.ingest.clusters import cluster_texts
from cotgraph.ingest.clusters.conflicts import Conflicts, in_conflict, texts_conflict
from cotgraph.ingest.clusters.opposite_steps import find_opposites, separate_opposites
from cotgraph.ingest.read import read
from cotgraph.ingest.steps import split_all

CASES = Path(__file__).parents[1] / "tests/cases/opposites.jsonl"
SETTINGS = BuildSettings()


def kept_apart(a, b, judge):
    plain = Conflicts.among([a, b])
    together = np.zeros(2, np.int64)
    conflicts, _ = find_opposites([a, b], plain, together, (), BuildSettings(judge=judge))
    return texts_conflict(conflicts, 0, 1)


def growth(path):
    steps = split_all(read(path).problems[0].rollouts, SETTINGS.split)
    uses = np.bincount(steps.wordings.items)
    basis = basis_for(steps.texts, SETTINGS)
    vectors = embed_steps(steps.texts, uses, local_encoder(SETTINGS.embedder), basis)
    conflicts = Conflicts.among(steps.texts)
    labels = cluster_texts(vectors, conflicts, SETTINGS.threshold)
    apart, _ = separate_opposites(steps.texts, vectors, conflicts, labels, (), SETTINGS)
    print(f"{Path(path).name}: {labels.max() + 1:,} clusters become {apart.max() + 1:,}")


def main():
    cases = pd.DataFrame(map(json.loads, CASES.read_text("utf-8").splitlines()))
    pairs = list(zip(cases["a"], cases["b"], strict=True))
    cases["pairs"] = 1
    cases["rules"] = [in_conflict(a, b) for a, b in pairs]
    cases["with prefixes"] = [kept_apart(a, b, "none") for a, b in pairs]
    cases["with the judge"] = [kept_apart(a, b, "local") for a, b in pairs]
    print(cases.groupby(["set", "opposite"]).sum(numeric_only=True))
    print(cases.loc[cases["opposite"] != cases["with the judge"], ["set", "a", "b"]].to_string())
    for path in sys.argv[1:]:
        growth(path)


if __name__ == "__main__":
    main()
