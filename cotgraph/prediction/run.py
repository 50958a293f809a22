"""Predicting from a stored graph, and evaluating the methods on it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Floats, GraphTraces
from cotgraph.data.filter import Filter, Where
from cotgraph.data.settings import MAX_ROLLOUT_CHARACTERS
from cotgraph.errors import InputError
from cotgraph.findings.strata import Grouping, Strata
from cotgraph.ingest.read.scalars import whole_characters
from cotgraph.interface import option
from cotgraph.llm.endpoint import Endpoint
from cotgraph.prediction.corpus import Clustering, Corpus, Prefixes
from cotgraph.prediction.evaluation import Evaluation, held_out, resampled
from cotgraph.prediction.methods import FREE, PAID, QUICK, checked
from cotgraph.prediction.predictor import Fitted, movers
from cotgraph.prediction.training import Training, client_for, target_of
from cotgraph.prediction.trials import Setting
from cotgraph.progress import note
from cotgraph.snapshot import Snapshot
from cotgraph.store import read
from cotgraph.text import find_value

_SMALL_GRAPH_STEPS = 5000


def predict(graph: Snapshot, prefix: str | Sequence[str], fitted: Fitted) -> pd.DataFrame:
    batch = _prefixes(graph, [prefix] if isinstance(prefix, str) else prefix)
    # Only the default method gives the estimate after every step at no extra cost.
    traced = fitted.method == "calibrated"
    table = pd.DataFrame(
        {
            "prefix": each.text,
            "p_correct": None,
            **fitted.describe(each, distribution),
            "movers": movers(fitted.along(each)) if traced else None,
        }
        for each, distribution in zip(batch, fitted.distributions(batch), strict=True)
    )
    shares = _right_shares(graph.traces, fitted.training.target)
    table["p_correct"] = [
        float(np.dot(list(each.values()), shares)) for each in table["distribution"]
    ]
    table["low"], table["high"] = fitted.intervals(batch, shares) if traced else (np.nan, np.nan)
    for text in table["note"].dropna().unique():
        note(text)
    return table


def explain(graph: Snapshot, prefix: str, fitted: Fitted, value: object) -> pd.DataFrame:
    target = fitted.training.target
    chosen = None if value is None else find_value(target.name, value, target.values)
    [own] = _prefixes(graph, [prefix])
    steps = fitted.along(own, chosen)
    followed = np.isin(target.values, steps["value"][:1]).astype(float)
    steps["low"], steps["high"] = fitted.intervals(
        [replace(own, cuts=np.arange(1, len(steps) + 1))], followed
    )
    return steps.assign(cluster_text=steps["cluster"].map(graph.traces.clusters["text"]))


def evaluate(
    graph: Snapshot,
    truth: Path | None,
    stored: bool,
    methods: Sequence[str] | None,
    target: str,
    where: Where,
    pool: bool,
    prefixes: int,
    seed: int,
    model: str | None,
    endpoint: Endpoint | None,
) -> Evaluation:
    if prefixes < 10 or seed < 0:
        raise InputError(
            f"{option('prefixes')} must be at least 10, and {option('seed')} at least 0."
        )
    if truth and stored:
        raise InputError(f"Give {option('truth')} or {option('resampled', True)}, not both.")
    graph.endpoint = endpoint
    names = _methods(graph, methods, model)
    chosen = graph.traces.members(where)
    groups = target_of(graph.traces, target, chosen)
    strata = Strata.around(graph.traces, groups, pool=pool, outcome=True)
    for text in strata.notes(target):
        note(text)
    own = graph.traces.only(where)
    apart = Strata.around(own, target_of(own, target, chosen[chosen]), pool=False, outcome=True)
    if pool and apart.held and not strata.held:
        note(
            "This scores the one predictor that predict uses, so its skill includes telling the "
            f"{apart.within} from the text. {option('pool', False)} scores it within each."
        )
    corpus = clustering_of(graph).corpus
    setting = Setting(corpus, groups, strata.codes, chosen, client_for(model, endpoint))
    if truth is None and not stored:
        return held_out(setting, names, prefixes, seed)
    return resampled(
        setting, names, truth or read.load_prefixes(graph.database, graph.stored), seed
    )


def train(
    graph: Snapshot,
    method: str,
    target: str,
    where: Where,
    model: str | None = None,
    endpoint: Endpoint | None = None,
    without: int | None = None,
) -> Fitted:
    graph.endpoint = endpoint
    [name, *others] = _methods(graph, [method], model)
    if others:
        raise InputError(f"A prediction takes one {option('method')}.")

    def fit() -> Fitted:
        traces = graph.traces
        groups = target_of(
            traces, target, traces.members(where) & (traces.rollouts.index != without)
        )
        known = np.flatnonzero(groups.codes >= 0)
        client = client_for(model, endpoint)
        return Fitted(name, Training(clustering_of(graph), known, groups, client))

    if model or without is not None:
        return fit()
    return graph.cached(("fitted", name, target, Filter.of(where)), fit)


def _methods(graph: Snapshot, names: Sequence[str] | None, model: str | None) -> list[str]:
    if names:
        chosen = checked([names] if isinstance(names, str) else names)
    elif len(graph.traces.paths.items) <= _SMALL_GRAPH_STEPS:
        chosen = list(FREE)
    else:
        note(
            "The ablations and embedding baselines are slow on a graph this large, so they are "
            f"left out. {option('methods', 'all')} scores them too."
        )
        chosen = list(QUICK)
    if bool(model) != any(name in PAID for name in chosen):
        raise InputError(
            f"{option('model')} and the methods {', '.join(PAID)} go together: give both or neither."
        )
    return chosen


def _right_shares(traces: GraphTraces, target: Grouping) -> Floats:
    """For each value of the target, the share that is right. Only `correct` and `answer` tell."""
    if target.name not in ("correct", "answer") or "correct" not in traces.properties:
        return np.full(len(target.values), np.nan)
    right = traces.rollouts["correct"].astype(float).groupby(target.codes).mean().fillna(0)
    return np.asarray(right.reindex(range(len(target.values))))


def _prefixes(graph: Snapshot, texts: Sequence[str]) -> list[Prefixes]:
    if not len(texts):
        raise InputError("There is no prefix to predict from.")
    if max(map(len, texts)) > MAX_ROLLOUT_CHARACTERS:
        raise InputError(f"A prefix has at most {MAX_ROLLOUT_CHARACTERS:,} characters.")
    return clustering_of(graph).of_texts(list(map(whole_characters, texts)))


def clustering_of(graph: Snapshot) -> Clustering:
    """The graph's own clusters."""

    def load() -> Clustering:
        steps = graph.steps
        paths = graph.traces.paths
        corpus = Corpus(
            graph.records, steps, graph.stored.settings, graph.embed, lambda: graph.vectors
        )
        return Clustering(corpus, np.arange(len(paths)), steps.of_texts(paths))

    return graph.cached("clustering", load)
