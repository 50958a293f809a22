"""Inferred vectors against exact ones: time from an empty cache, and with --quality what they cost.

python -m benchmarks.inference FILE... [--float32] [--exact-texts N] [--quality] [--no-times]

With --exact-texts, the exact time is that of a random sample, scaled up. Purity is the share of 1,000
steps, other than their cluster's commonest wording, that entail it and are entailed by it.
"""

import argparse
import random
from pathlib import Path

import numpy as np

from benchmarks import prediction
from benchmarks.timing import empty_cache, timed, use_float32
from cotgraph.data.settings import BuildSettings
from cotgraph.embeddings import embed, inferred, local_encoder
from cotgraph.ingest.clusters import cluster_texts
from cotgraph.ingest.clusters.conflicts import Conflicts
from cotgraph.ingest.clusters.judges import local_judge
from cotgraph.ingest.read import read
from cotgraph.ingest.steps import split_all

PAIRS = 1000
SETTINGS = BuildSettings()


def times(steps, encoder, most):
    sample = random.Random(0).sample(steps.texts, min(most or len(steps.texts), len(steps.texts)))
    with empty_cache():
        for each in (encoder, local_encoder(inferred.SMALL_EMBEDDER)):
            embed(["Load the model."], each)
        fast, _ = timed(
            inferred.embed_steps, steps.texts, np.bincount(steps.wordings.items), encoder, "timed"
        )
    with empty_cache():
        exact = timed(embed, sample, encoder)[0] * len(steps.texts) / len(sample)
    print(
        f"  exact {exact:.0f} s, inferred {fast:.0f} s: {exact / fast:.1f} times as fast",
        flush=True,
    )


def purity(steps, vectors):
    labels = cluster_texts(vectors, Conflicts.among(steps.texts), SETTINGS.threshold)
    commonest = np.unique(labels, return_index=True)[1][labels]  # Texts come commonest first.
    others = [at for at in steps.wordings.items.tolist() if commonest[at] != at]
    pairs = [
        ([steps.texts[at]], [steps.texts[commonest[at]]])
        for at in random.Random(0).sample(others, PAIRS)
    ]
    return labels.max() + 1, np.mean(local_judge(pairs))


def quality(path):
    for name in ("exact", "inferred"):
        setting = prediction.setting_of(path, {}, exact=name == "exact")
        count, pure = purity(setting.corpus.steps, setting.corpus.vectors)
        brier = prediction.scores_of(setting, ["calibrated"], 2000)[0, 0]
        print(
            f"  {name:9} {count:,} clusters, purity {pure:.3f}, Brier score {brier:.4f}", flush=True
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--exact-texts", type=int)
    for flag in ("--float32", "--quality", "--no-times"):
        parser.add_argument(flag, action="store_true")
    options = parser.parse_args()
    if options.float32:
        use_float32()
    encoder = local_encoder(SETTINGS.embedder)
    for path in options.files:
        steps = split_all(read(path).problems[0].rollouts, SETTINGS.split)
        print(f"{path.name}: {len(steps.texts):,} distinct steps", flush=True)
        if not options.no_times:
            times(steps, encoder, options.exact_texts)
        if options.quality:
            quality(path)


if __name__ == "__main__":
    main()
