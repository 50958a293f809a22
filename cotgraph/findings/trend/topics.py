"""Holding the topic fixed in a run that poses other problems at each checkpoint."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from cotgraph.findings.phrases.index import PhraseIndex
from cotgraph.findings.trend.runs import Run
from cotgraph.findings.wording import changes
from cotgraph.progress import note
from cotgraph.stats.scan import bar_of, scan
from cotgraph.stats.strata import crossed

TOPIC = "kind of prompt"
_KINDS = (4, 16, 64)
_FEWEST_UNITS_A_KIND = 4
_MOST_WORDS = 3000
_DIMENSIONS = 24


def with_topics_held(run: Run, index: PhraseIndex) -> Run:
    """The run, with strata of like prompts if its prompts drift.

    The strata are made ever finer, until the prompts' own words no longer change within them.
    """
    words = _words_of_units(run, index)
    drifting = _drifting(words, run)
    if not len(drifting):
        return run
    held = run
    for kinds in _KINDS:
        if kinds * _FEWEST_UNITS_A_KIND > len(run.problems) and held is not run:
            break
        strata = crossed(run.units.strata, _kinds_of(words[:, drifting], kinds))
        held = replace(run, units=replace(run.units, strata=strata), held=(*run.held, TOPIC))
        if not len(left := _drifting(words, held)):
            break
        drifting = np.union1d(drifting, left)
    note(changes.topics_drift(run.model, is_settled=not len(left)))
    return held


def _words_of_units(run: Run, index: PhraseIndex) -> "sparse.csc_array[Any]":
    """Which of the commonest words each unit's prompts hold."""
    corpus = index.corpus
    prompts = index.corpus.prompts
    owners = np.repeat(np.arange(len(prompts)), prompts.lengths + 1)
    shape = len(prompts), len(corpus.vocabulary)
    uses = sparse.csr_array((np.ones(len(owners), np.float32), (owners, prompts.tokens)), shape)
    uses.data[:] = 1
    common = np.argsort(-uses.sum(axis=0), kind="stable")[:_MOST_WORDS]
    rows = np.arange(len(corpus))
    posed = sparse.csr_array((np.ones(len(rows), np.float32), (rows, corpus.prompt_rows)))
    return sparse.csc_array(run.averaging(run.unit_of >= 0) @ posed @ uses[:, common])


def _drifting(words: "sparse.csc_array[Any]", run: Run) -> Any:
    found = scan(words, run.units, np.random.default_rng(0))
    return np.flatnonzero(found.statistics > bar_of([found]))


def _kinds_of(words: "sparse.csc_array[Any]", count: int) -> Any:
    from sklearn.cluster import MiniBatchKMeans
    from sklearn.utils.extmath import randomized_svd

    left, sizes, _ = randomized_svd(words, min(_DIMENSIONS, *words.shape), random_state=0)
    places = (left * sizes).round(5)
    count = min(count, len(np.unique(places, axis=0)))
    return MiniBatchKMeans(count, n_init=3, random_state=0).fit_predict(places).astype(np.int64)
