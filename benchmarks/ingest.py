"""Where an ingest's time goes. Each run starts its own database, in a new home.

python -m benchmarks.ingest FILE [--first N] [--judge J] [--cached] [--float32] [--baseline]

Without --cached, no embedding or verdict is cached. --baseline then times the research post's
recipe on the same steps: sentence-transformers in float32 over every step, then scikit-learn.
"""

import argparse
import os
import tempfile
from contextlib import nullcontext
from pathlib import Path

import cotgraph
from benchmarks.timing import Stages, empty_cache, peak_memory, timed, use_float32
from cotgraph import progress, server
from cotgraph.data import settings
from cotgraph.ingest.read import read
from cotgraph.ingest.steps.split import split_steps


def ours(rollouts, judge, cached):
    stages = Stages()
    with tempfile.TemporaryDirectory() as folder, nullcontext() if cached else empty_cache():
        os.environ["COTGRAPH_HOME"] = f"{folder}/home"
        try:
            with cotgraph.connect() as workspace, progress.reporting(stages), peak_memory() as peak:
                seconds, counts = timed(workspace.ingest_all, rollouts, judge=judge)
        finally:
            server.stop()
    print(counts.to_string(index=False), dict(peak), sep="\n")
    stages.report(seconds)
    return seconds


def baseline(rollouts):
    from sentence_transformers import SentenceTransformer
    from sklearn.cluster import AgglomerativeClustering

    texts = [step.text for rollout in rollouts for step in split_steps(rollout.reasoning)]
    model = SentenceTransformer(
        settings.BuildSettings().embedder, model_kwargs={"dtype": "float32"}
    )
    seconds, vectors = timed(model.encode, texts)
    print(
        f"  {len(texts):,} steps, {len(set(texts)):,} distinct, embedded in {seconds:.1f} s",
        flush=True,
    )
    AgglomerativeClustering(None, metric="cosine", linkage="complete", distance_threshold=0.25).fit(
        vectors
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--first", type=int)
    parser.add_argument("--judge", default="local")
    parser.add_argument("--cached", action="store_true")
    parser.add_argument("--baseline", action="store_true")
    parser.add_argument("--float32", action="store_true")
    options = parser.parse_args()
    if options.float32:
        use_float32()
    rollouts = read(options.file).problems[0].rollouts[: options.first]
    seconds = ours(rollouts, options.judge, options.cached)
    if options.baseline:
        theirs, _ = timed(baseline, rollouts)
        print(f"  the baseline took {theirs:.1f} s, {theirs / seconds:.2f} times as long")


if __name__ == "__main__":
    main()
