"""Held-out Brier scores over several sets. The target: a rollout ends in its set's commonest answer.

python benchmarks/prediction.py FILE... [--where NAME=VALUE] [--method M]... [--prefixes N]
"""

import argparse
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from cotgraph.cli.output import assignments
from cotgraph.data.settings import BuildSettings
from cotgraph.embeddings import embed, local_encoder
from cotgraph.embeddings.inferred import basis_for, embed_steps
from cotgraph.findings.strata import Grouping
from cotgraph.ingest.read import ReadOptions, read
from cotgraph.ingest.steps import split_all
from cotgraph.prediction import evaluation, methods, trials
from cotgraph.prediction.corpus import Corpus


def setting_of(path, where, exact=None):
    """The steps' vectors are those that an ingest with this `exact` would use."""
    [problem] = read(path, ReadOptions(where=where)).problems
    answers = [rollout.answer for rollout in problem.rollouts]
    [(commonest, _)] = Counter(filter(None, answers)).most_common(1)
    codes = np.array([-1 if answer is None else int(answer == commonest) for answer in answers])
    settings = BuildSettings(exact=exact)
    steps = split_all(problem.rollouts, settings.split)
    encoder = local_encoder(settings.embedder)
    uses = np.bincount(steps.wordings.items)
    basis = basis_for(steps.texts, settings)
    corpus = Corpus(
        problem.rollouts,
        steps,
        settings,
        partial(embed, encoder=encoder),
        partial(embed_steps, steps.texts, uses, encoder, basis),
    )
    everyone = np.ones(len(codes), bool)
    return trials.Setting(
        corpus, Grouping("commonest", ["false", "true"], codes), 0 * codes, everyone
    )


def scores_of(setting, names, prefixes):
    """The scores in the first row, then their bootstrap draws."""
    random = np.random.default_rng(0)
    cases, _ = trials.held_out_cases(setting, prefixes, random)
    found = trials.cross_predict(setting, cases, names, random)
    errors = np.column_stack(
        [evaluation.squared_errors(found[name], cases.observed) for name in names]
    )
    return np.vstack([errors.mean(axis=0), evaluation.bootstrap(errors, cases.rollouts, random)])


def report(title, scores, names):
    def interval(values, style):
        low, high = np.quantile(values[1:], [0.025, 0.975])
        return f"{values[0]:{style}} ({low:{style}} to {high:{style}})"

    rows = {
        name: {
            "score": interval(own, ".3f"),
            "calibrated is below it by": interval(1 - scores[:, 0] / own, ".1%"),
        }
        for name, own in zip(names, scores.T, strict=True)
    }
    print(f"\n{title}\n{pd.DataFrame(rows).T.to_string()}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--where", action="append")
    parser.add_argument("--method", action="append", default=list(methods.QUICK))
    parser.add_argument("--prefixes", type=int, default=2000)
    options = parser.parse_args()
    names = methods.checked(options.method)
    where = assignments(options.where, "--where")
    found = []
    for path in options.files:
        found.append(scores_of(setting_of(path, where), names, options.prefixes))
        report(path.name, found[-1], names)
    if len(found) > 1:
        report("The mean of all sets", np.mean(found, axis=0), names)
    if len(found) > 3:
        report("The mean of the later half", np.mean(found[len(found) // 2 :], axis=0), names)


if __name__ == "__main__":
    main()
