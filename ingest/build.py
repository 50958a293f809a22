"""Rollouts to a graph in memory: steps, clusters, themes and strategies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cotgraph.data.arrays import BuiltGraph, Ints, Steps
from cotgraph.data.records import Rollout, Strategy
from cotgraph.data.settings import BuildSettings
from cotgraph.data.transitions import next_edges
from cotgraph.embeddings import Encoder, Vectors, embed
from cotgraph.embeddings.threshold import check_threshold
from cotgraph.ingest.clusters import cluster_texts, counts
from cotgraph.ingest.clusters.communities import Leiden
from cotgraph.ingest.clusters.conflicts import Conflicts
from cotgraph.ingest.clusters.judges import Judge
from cotgraph.ingest.clusters.merging import VERDICT_COLUMNS, merge_clusters
from cotgraph.ingest.clusters.similarity import mean_by_label, nearest_others
from cotgraph.ingest.roles import cluster_roles
from cotgraph.ingest.steps import split_all
from cotgraph.ingest.strategies import label_strategies
from cotgraph.ingest.themes import CORE, NEIGHBOURS, find_themes
from cotgraph.progress import note, stage


@dataclass(frozen=True)
class Services:
    """What a build asks of models and of the database."""

    encoder: Encoder
    judge: Judge | None
    leiden: Leiden


def build_graph(
    rollouts: Sequence[Rollout],
    strategies: Sequence[Strategy],
    settings: BuildSettings,
    services: Services,
) -> BuiltGraph:
    steps = split_all([rollout.reasoning for rollout in rollouts], settings.split)
    vectors = embed(steps.texts, services.encoder)
    check_threshold(vectors, services.encoder, settings.threshold)
    labels, verdicts = _cluster(steps, vectors, settings, services)
    paths = steps.wordings.map(labels)
    with stage("Describing clusters"):
        clusters = counts.cluster_figures(rollouts, steps, vectors, labels)
        clusters["role"] = cluster_roles(rollouts, steps, paths)
        clusters["neighbours"] = list(
            nearest_others(mean_by_label(vectors, labels), NEIGHBOURS, CORE)
        )
        del vectors
        answers = counts.answer_figures(rollouts)
        ends = pd.Index(answers["value"]).get_indexer(pd.Index([r.answer_node for r in rollouts]))
        transitions = next_edges(paths, len(clusters) + ends)
    with stage("Finding themes"):
        levels = [find_themes(paths, clusters, settings.themes, settings.min_span, services.leiden)]
    if strategies:
        prompts = {rollout.prompt for rollout in rollouts if rollout.prompt}
        level, check = label_strategies(steps, prompts, strategies, settings.min_span)
        levels.append(level)
        if check.rollouts_without_cue == len(rollouts):
            note("No step matches exactly one strategy. See why with: cotgraph strategies GRAPH")
    return BuiltGraph(rollouts, steps, paths, clusters, answers, transitions, verdicts, levels)


def _cluster(
    steps: Steps, vectors: Vectors, settings: BuildSettings, services: Services
) -> tuple[Ints, pd.DataFrame]:
    """The final cluster of each distinct text, and the verdicts between those clusters."""
    with stage("Reading what each step claims"):
        conflicts = Conflicts.among(steps.texts, check=settings.conflict_check)
    labels = cluster_texts(vectors, conflicts, settings.threshold, settings.memory_gb)
    verdicts = pd.DataFrame(columns=VERDICT_COLUMNS)
    if services.judge:
        labels, verdicts = merge_clusters(
            steps, vectors, conflicts, labels, services.judge, services.leiden, settings
        )
    labels = counts.by_use(labels, steps.wordings)
    for end in ("source", "target"):
        verdicts[end] = labels[verdicts[end].to_numpy(np.int64)]
    return labels, verdicts.assign(judge=settings.judge)
