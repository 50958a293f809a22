"""How well roles agree with other people's labels, beside a word n-gram baseline.

python benchmarks/roles.py LABELLED.jsonl...

A line of a file has `prompt`, `reasoning` with one sentence a line, and `roles` with a label for
each of those. Agreement is Cohen's kappa over five classes, with a 95% interval over traces.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report, cohen_kappa_score
from sklearn.pipeline import make_pipeline

from cotgraph.data.records import ROLES, Rollout
from cotgraph.ingest.leanings import put_forward
from cotgraph.ingest.roles import label_roles
from cotgraph.ingest.roles.classifier import LabelledTrace, examples
from cotgraph.ingest.steps import split_all

COUNTED_AS = {"answer": "check", "other": "doubt"}


def read(path):
    rows = map(json.loads, path.read_text("utf-8").splitlines())
    return [
        LabelledTrace(row["prompt"], row["reasoning"].split("\n"), row["roles"]) for row in rows
    ]


def line_roles(trace):
    """The role of most of each line's text, when the trace is split and labelled as in an ingest."""
    reasoning = "\n".join(trace.lines)
    rollouts = [Rollout(reasoning=reasoning, prompt=trace.prompt)]
    steps = split_all(rollouts, "chunks")
    roles = label_roles(rollouts, steps, put_forward(rollouts, steps, [])[1])
    of_character = np.full(len(reasoning) + 1, -1)
    for start, end, role in zip(steps.starts.items, steps.ends.items, roles.items, strict=True):
        of_character[start:end] = role
    lines = np.split(of_character, np.cumsum([len(line) + 1 for line in trace.lines])[:-1])
    return [ROLES[np.bincount(line[line >= 0], minlength=1).argmax()] for line in lines]


def ngram_baseline(traces):
    words = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[?=]", sublinear_tf=True)
    return make_pipeline(words, LogisticRegression(C=10, max_iter=1000)).fit(
        [line for trace in traces for line in trace.lines],
        [role for trace in traces for role in trace.roles],
    )


def five(roles):
    return [COUNTED_AS.get(role, role) for role in roles]


def kappa(traces, found, chosen):
    return cohen_kappa_score(
        [role for at in chosen for role in five(traces[at].roles)],
        [role for at in chosen for role in five(found[at])],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    given = parser.parse_args()
    baseline = ngram_baseline(examples())
    rows = []
    for path in given.files:
        traces = read(path)
        methods = {
            "roles": [line_roles(trace) for trace in traces],
            "word n-grams": [baseline.predict(trace.lines) for trace in traces],
        }
        draws = np.random.default_rng(0).integers(len(traces), size=(200, len(traces)))
        for method, found in methods.items():
            low, high = np.quantile([kappa(traces, found, draw) for draw in draws], [0.025, 0.975])
            rows.append((path.stem, method, kappa(traces, found, range(len(traces))), low, high))
        truth = five(role for trace in traces for role in trace.roles)
        print(path.stem, classification_report(truth, five(np.concatenate(methods["roles"]))))
    print(pd.DataFrame(rows, columns=["set", "method", "kappa", "low", "high"]).round(2))


if __name__ == "__main__":
    main()
