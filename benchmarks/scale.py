"""A build of one file, and of many copies of it, with perturbed vectors standing in for the embedder.

python -m benchmarks.scale FILE [--times 10]

In each copy, every step whose wording occurs once in the file becomes a new text. Its vector is the
real one plus noise, at a cosine of about 0.95. There are cues, and no judge.
The graphs are left in the store.
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

import cotgraph
from benchmarks.timing import Stages, peak_memory, timed
from cotgraph import progress
from cotgraph.data.settings import BuildSettings
from cotgraph.embeddings import inferred
from cotgraph.embeddings.backends import encoder_for
from cotgraph.embeddings.inferred import basis_for, embed_steps
from cotgraph.ingest import build
from cotgraph.ingest.clusters.similarity import unit
from cotgraph.ingest.read import read
from cotgraph.ingest.steps import split_all
from cotgraph.ingest.steps.split import split_steps

MARK = "\u200b"
NOISE = 0.33
CUES = {
    "check": ["let me check", "wait"],
    "recall": ["I remember", "recall"],
    "answer": ["the answer is"],
}


def copies(rollouts, times):
    steps = [split_steps(rollout.reasoning) for rollout in rollouts]
    counts = Counter(step.text for each in steps for step in each)
    for copy in range(times):
        for rollout, own in zip(rollouts, steps, strict=True):
            text = rollout.reasoning
            for step in reversed(own):
                if counts[step.text] == 1 and (space := step.text.rfind(" ")) > 0:
                    text = text[: step.start + space] + MARK * copy + text[step.start + space :]
            yield replace(rollout, id=f"{copy}/{rollout.id}", reasoning=text)


def perturbed(real, texts, uses, encoder, basis):
    vectors = np.array([real[text.replace(MARK, "")] for text in texts])
    random = np.random.default_rng(0)
    marked = np.flatnonzero([MARK in text for text in texts])
    for block in np.array_split(marked, len(marked) // 10_000 + 1):
        noise = unit(random.standard_normal((len(block), vectors.shape[1]), np.float32))
        vectors[block] = unit(vectors[block] + NOISE * noise)
    print(f"  {len(texts):,} distinct steps", flush=True)
    return vectors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--times", type=int, default=10)
    options = parser.parse_args()
    rollouts = read(options.file).problems[0].rollouts
    took = []
    steps = split_all(rollouts, "chunks")
    settings = BuildSettings()
    known = embed_steps(
        steps.texts,
        np.bincount(steps.wordings.items),
        encoder_for(settings),
        basis_for(steps.texts, settings),
    )
    stand_in = partial(perturbed, defaultdict(known[0].copy, zip(steps.texts, known, strict=True)))
    with (
        cotgraph.connect() as workspace,
        mock.patch.object(build, "embed_steps", stand_in),
        mock.patch.object(inferred, "embed_steps", stand_in),
    ):
        workspace.graphs()
        for times in (1, options.times):
            source = list(copies(rollouts, times))
            stages = Stages()
            with progress.reporting(stages), peak_memory() as peak:
                seconds, counts = timed(
                    workspace.ingest_all,
                    source,
                    f"scale-{times}",
                    judge="none",
                    replace=True,
                    cues=CUES,
                )
            print(counts.to_string(index=False), dict(peak), sep="\n")
            stages.report(seconds)
            took.append(seconds)
    print(f"{options.times} times the rollouts took {took[1] / took[0]:.1f} times as long")


if __name__ == "__main__":
    main()
