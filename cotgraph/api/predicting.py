"""Predicting from a prefix, and evaluating the methods that do so."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cotgraph.api.core import GraphCore, Where
from cotgraph.api.judging import client_for
from cotgraph.data.settings import MAX_ROLLOUT_CHARACTERS
from cotgraph.errors import InputError
from cotgraph.llm.endpoint import Endpoint
from cotgraph.progress import note
from cotgraph.store.graphs import StoredGraph
from cotgraph.text import find_value

if TYPE_CHECKING:
    from cotgraph.prediction.corpus import Clustering, Prefixes
    from cotgraph.prediction.evaluation import Evaluation
    from cotgraph.prediction.predictor import Fitted


_SMALL_GRAPH_STEPS = 5000


def read_prefixes(path: Path) -> list[str]:
    """The prefixes in a file with lines of `{"prefix": ...}`."""
    from cotgraph.prediction.files import PrefixLine, read_lines

    return [line.prefix for _, line in read_lines(path, PrefixLine)]


class Predicting(GraphCore):
    def predict(
        self,
        prefix: str | Sequence[str],
        *,
        method: str = "calibrated",
        target: str = "correct",
        where: Where = None,
        model: str | None = None,
        endpoint: Endpoint | None = None,
    ) -> pd.DataFrame:
        """A row for each prefix: `p_correct`, the `distribution` over the target's values, and why.

        `where` chooses the rollouts to learn from. `model` is for the `llm` methods.
        """
        from cotgraph.prediction.predictor import movers

        fitted = self._fitted(method, target, where, model, endpoint)
        batch = self._prefixes([prefix] if isinstance(prefix, str) else prefix)
        rows = []
        for each, distribution in zip(batch, fitted.distributions(batch), strict=True):
            row = {"prefix": each.text, "p_correct": None, **fitted.describe(each, distribution)}
            # Only the default method gives the estimate after every step at no extra cost.
            traced = fitted.method == "calibrated"
            rows.append(row | {"movers": movers(fitted.along(each)) if traced else None})
        table = pd.DataFrame(rows)
        table["p_correct"] = self._p_correct(table, fitted)
        for text in table["note"].dropna().unique():
            note(text)
        return table

    def explain(
        self,
        prefix: str,
        *,
        method: str = "calibrated",
        target: str = "correct",
        value: object = None,
        where: Where = None,
        without: int | None = None,
    ) -> pd.DataFrame:
        """A row for each step of a prefix: its cluster, and the estimate once it has been read.

        The estimate is of `value`: by default `true`, else the likeliest. To follow one of the
        graph's own rollouts, give its ordinal as `without`, so that its outcome is not learnt.
        """
        fitted = self._fitted(method, target, where, without=without)
        chosen = None if value is None else find_value(target, value, fitted.training.target.values)
        steps = fitted.along(self._prefixes([prefix])[0], chosen)
        texts = self.traces().clusters["text"]
        return steps.assign(cluster_text=steps["cluster"].map(texts))

    def evaluate(self, truth: str | os.PathLike[str] | None = None, **options: Any) -> pd.DataFrame:
        """The scores of `evaluation`: a row for each method, with intervals and skill."""
        return self.evaluation(truth, **options).scores

    def evaluation(
        self,
        truth: str | os.PathLike[str] | None = None,
        *,
        methods: Sequence[str] | None = None,
        target: str = "correct",
        where: Where = None,
        pool: bool = False,
        prefixes: int = 2000,
        seed: int = 0,
        model: str | None = None,
        endpoint: Endpoint | None = None,
    ) -> "Evaluation":
        """Score methods on about `prefixes` held-out prefixes, or on the resampled ones in `truth`."""
        from cotgraph.analysis.strata import Strata
        from cotgraph.prediction import evaluation
        from cotgraph.prediction.training import target_of
        from cotgraph.prediction.trials import Setting

        if prefixes < 10 or seed < 0:
            raise InputError("--prefixes must be at least 10, and --seed at least 0.")
        traces = self.traces()
        names = self._methods(methods, model)
        chosen = traces.members(where)
        groups = target_of(traces, target, chosen)
        strata = Strata.around(traces, groups, pool=pool, outcome=True)
        for text in strata.notes(target):
            note(text)
        client = client_for(model, endpoint) if model else None
        setting = Setting(self._clustering().corpus, groups, strata.codes, chosen, client)
        if truth is None:
            return evaluation.held_out(setting, names, prefixes, seed)
        return evaluation.resampled(setting, names, Path(truth), seed)

    def _methods(self, names: Sequence[str] | None, model: str | None) -> list[str]:
        from cotgraph.prediction.methods import FREE, PAID, QUICK, checked

        if names:
            chosen = checked([names] if isinstance(names, str) else names)
        elif len(self.traces().paths.items) <= _SMALL_GRAPH_STEPS:
            chosen = list(FREE)
        else:
            note(
                "The ablations and embedding baselines are slow on a graph this large: --method all."
            )
            chosen = list(QUICK)
        if bool(model) != any(name in PAID for name in chosen):
            raise InputError(
                f"--model and the methods {', '.join(PAID)} go together: give both or neither."
            )
        return chosen

    def _fitted(
        self,
        method: str,
        target: str,
        where: Where,
        model: str | None = None,
        endpoint: Endpoint | None = None,
        without: int | None = None,
    ) -> "Fitted":
        from cotgraph.prediction.predictor import Fitted
        from cotgraph.prediction.training import Training, target_of

        [name, *others] = self._methods([method], model)
        if others:
            raise InputError("A prediction takes one --method.")

        def fit(stored: StoredGraph) -> Fitted:
            traces = self.traces()
            groups = target_of(
                traces, target, traces.members(where) & (traces.rollouts.index != without)
            )
            client = client_for(model, endpoint) if model else None
            return Fitted(
                name,
                Training(self._clustering(), np.flatnonzero(groups.codes >= 0), groups, client),
            )

        if model or without is not None:
            return fit(self._stored())
        return self._keep(("fitted", name, target, repr(where)), fit)

    def _p_correct(self, table: pd.DataFrame, fitted: "Fitted") -> list[float]:
        """From the distribution where the target settles it; else there is none."""
        traces, target = self.traces(), fitted.training.target
        if target.name not in ("correct", "answer") or "correct" not in traces.properties:
            return [np.nan] * len(table)
        right = traces.rollouts["correct"].astype(float).groupby(target.codes).mean().fillna(0)
        shares = right.reindex(range(len(target.values))).to_numpy()
        return [float(np.dot(list(each.values()), shares)) for each in table["distribution"]]

    def _prefixes(self, texts: Sequence[str]) -> "list[Prefixes]":
        if not len(texts):
            raise InputError("There is no prefix to predict from.")
        if max(map(len, texts)) > MAX_ROLLOUT_CHARACTERS:
            raise InputError(f"A prefix has at most {MAX_ROLLOUT_CHARACTERS:,} characters.")
        return self._clustering().of_texts(
            [text.encode(errors="replace").decode() for text in texts]
        )

    def _clustering(self) -> "Clustering":
        """The graph's own clusters."""
        from cotgraph.embeddings import embed
        from cotgraph.pipeline.job import encoder_for
        from cotgraph.prediction.corpus import Clustering, Corpus

        def load(stored: StoredGraph) -> Clustering:
            steps, paths = self._steps(), self.traces().paths
            encode = partial(embed, encoder=encoder_for(stored.settings))
            labels = np.empty(len(steps.texts), np.int64)
            labels[steps.wordings.items] = paths.items
            return Clustering(
                Corpus(self.records(), steps, stored.settings, encode),
                np.arange(len(paths)),
                labels,
            )

        return self._keep("clustering", load)
