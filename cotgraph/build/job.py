"""One graph, from graded rollouts to the store."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from cotgraph.build import inherit
from cotgraph.data.arrays import BuiltGraph, RaggedArray, Spans, Traces
from cotgraph.data.cache import digest
from cotgraph.data.records import Rollout, Strategy
from cotgraph.data.settings import MAX_ROLLOUTS, BuildSettings
from cotgraph.embeddings.backends import encoder_for
from cotgraph.errors import InputError
from cotgraph.ingest.build import Services, build_graph, extend_graph
from cotgraph.ingest.clusters.judges import Judge, local_judge
from cotgraph.ingest.themes import given_names
from cotgraph.interface import option
from cotgraph.levels import LEVELS, THEME
from cotgraph.llm.endpoint import DryRun, Endpoint
from cotgraph.snapshot import Snapshot
from cotgraph.store import graphs
from cotgraph.store.append import append_rollouts
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph
from cotgraph.store.leiden import leiden
from cotgraph.store.write import write_graph

if TYPE_CHECKING:
    from cotgraph.llm.client import ChatClient


@dataclass(frozen=True, kw_only=True)
class Job:
    """All that it takes to build one graph, here or on another machine."""

    name: str
    rollouts: Sequence[Rollout]
    expected: str | None
    grader: str | None
    strategies: Sequence[Strategy]
    settings: BuildSettings
    replace: bool | StoredGraph
    sources: Sequence[StoredGraph] = ()
    """The graphs whose rollouts it holds, and whose tags, edits and prefixes it keeps."""
    restored: Sequence[inherit.UserWork] = ()
    """What it keeps of an export, as it does of `sources`."""
    rules: Mapping[str, str] = field(default_factory=dict)
    """More tags to apply, by their written rules."""
    in_place: bool = False
    """Its new rollouts go into the clusters that its one source has."""
    only_clusters: bool = False
    """It clusters its one source, and changes none of its rollouts."""
    endpoint: Endpoint = field(default_factory=Endpoint)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for jobs that make the same graph."""
        rollouts = [(rollout.flat(), rollout.parts, rollout.results) for rollout in self.rollouts]
        parts = [rollouts, list(map(asdict, self.strategies)), asdict(self.settings)]
        tags = [(tag.name, tag.rule.written()) for each in self.restored for tag in each.tags]
        return (digest(*parts, tags) if tags else digest(*parts)).hex()

    def user_work(self, sources: Sequence[Snapshot]) -> list[inherit.UserWork]:
        return [*map(inherit.work_of, sources), *self.restored]

    def __post_init__(self) -> None:
        if self.endpoint.dry_run and self.settings.embeds_remotely:
            raise InputError(
                f"A dry run has to embed the steps, so it needs a local {option('embedder')}."
            )
        if len(self.rollouts) > MAX_ROLLOUTS:
            raise InputError(
                f"{self.name} would have {len(self.rollouts):,} rollouts; "
                f"a graph holds at most {MAX_ROLLOUTS:,}."
            )


def run(job: Job, database: Database, clients: "dict[str, ChatClient] | None" = None) -> Snapshot:
    """Jobs that share `clients` share one count of calls."""
    encoder = encoder_for(job.settings, job.endpoint, building=True)
    sources = [Snapshot(database, source) for source in job.sources]
    settings = job.settings
    work = job.user_work(sources)
    kept = inherit.kept_labels(work, job.settings)
    if job.in_place:
        [old] = sources
        basis = old.stored.fields.get("basis")
        kept = replace(kept, theme_names=given_names(old.traces.nodes[THEME.name]))
        built = extend_graph(
            old.traces, old.steps, basis, job.rollouts, job.strategies, job.settings, encoder, kept
        )
    elif not sources and work and (paid := work[0].verdicts):
        services = Services(encoder, paid, partial(leiden, database))
        built = build_graph(job.rollouts, job.strategies, job.settings, services, kept)
        built = paid.recorded_in(built)
        settings = replace(settings, judge=paid.judge)
    else:
        services = Services(
            encoder, _judge(job, {} if clients is None else clients), partial(leiden, database)
        )
        built = build_graph(job.rollouts, job.strategies, job.settings, services, kept)
    if job.endpoint.dry_run:  # A judge with anything to ask has ended the run already.
        raise DryRun("Judging cluster pairs", calls=0, kept=0, characters=0)
    built = inherit.with_tags(built, work, job.settings, job.endpoint, job.rules)
    if job.in_place:
        append_rollouts(database, job.sources[0], built)
    else:
        edits = json.dumps(inherit.edits_of(kept))
        header = {"name": job.name, "expected": job.expected, "grader": job.grader, "edits": edits}
        header |= _history(job, sources, built)
        prefixes = inherit.kept_prefixes(work, job.rollouts)
        quotations = work[0].quotations if work else []
        write_graph(database, built, header, settings, job.replace, prefixes, quotations)
    graph = Snapshot(database, graphs.get(database, job.name))
    if not job.in_place:
        graph.cached("steps", lambda: built.steps)
    return graph


def _history(job: Job, sources: Sequence[Snapshot], built: BuiltGraph) -> dict[str, Any]:
    if not job.only_clusters:
        return {"fingerprint": job.fingerprint}
    old = job.sources[0].fields
    return {
        "fingerprint": old.get("fingerprint"),
        "created": old["created"],
        "revision": old["revision"] + 1,
        "only_clustered": _has_same_labels(sources[0].labels, built) or None,
    }


def _has_same_labels(old: Traces, built: BuiltGraph) -> bool:
    """A problem that was appended to may get other leanings, now that all its answers are known."""

    def listed(items: RaggedArray) -> list[list[int]]:
        return [row.tolist() for row in items]

    def named(names: Sequence[object], spans: Spans) -> object:
        return [names[at] for at in spans.labels.items], listed(spans.starts)

    before = (
        old.lengths.tolist(),
        named(*old.leanings),
        {name: named(old.nodes[name]["id"].tolist(), spans) for name, spans in old.spans.items()},
        {name: listed(steps) for name, steps in old.tags.items() if len(steps.items)},
    )
    after = (
        built.paths.lengths.tolist(),
        named(*built.leanings),
        {
            level.name: named(level.ids.tolist(), level.spans)
            for level in built.levels
            if not LEVELS[level.name].needs_clusters
        },
        {tag.fields["name"]: listed(tag.steps) for tag in built.tags if len(tag.steps.items)},
    )
    return before == after


def _judge(job: Job, clients: "dict[str, ChatClient]") -> Judge | None:
    if job.settings.judge == "none":
        return None
    if job.settings.judge == "local":
        return local_judge
    from cotgraph.ingest.clusters.llm_judge import llm_judge
    from cotgraph.llm.client import ChatClient

    client = clients.setdefault(job.settings.judge, ChatClient(job.settings.judge, job.endpoint))
    return partial(llm_judge, client, job.rollouts)
