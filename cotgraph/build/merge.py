"""Planning one graph from the rollouts of several."""

from collections.abc import Sequence
from dataclasses import replace

from cotgraph.build.inherit import set_aside, without_properties
from cotgraph.build.job import Job
from cotgraph.build.plan import BuildRequest, check_name
from cotgraph.data.records import Rollout
from cotgraph.errors import InputError
from cotgraph.ingest.read.append import graded_alike, join, one_expected
from cotgraph.progress import note
from cotgraph.store import graphs, read, tags
from cotgraph.store.database import Database
from cotgraph.text import counted

_SOURCE = "source_graph"


def plan_merge(database: Database, name: str, sources: Sequence[str], request: BuildRequest) -> Job:
    check_name(name)
    stored = [graphs.get(database, source) for source in dict.fromkeys(sources)]
    if len(stored) < 2:
        raise InputError("Name at least two different graphs to merge.")
    if graphs.find(database, name) and not request.replace:
        raise graphs.name_taken(name)
    expected = one_expected([graph.expected for graph in stored], name)
    rules = tags.load_rules(database, [graph.build for graph in stored])
    tag_names = {tag for own in rules.values() for tag in own}
    rollouts: list[Rollout] = []
    for graph in stored:
        # The build gives each rollout its tags again.
        batch = [
            without_properties(rollout, rules[graph.build])
            for rollout in read.load_rollouts(database, graph)
        ]
        batch = [
            replace(rollout, properties={**rollout.properties, _SOURCE: graph.name})
            for rollout in set_aside(batch, tag_names)
        ]
        rollouts = _joined(rollouts, batch, graph.name)
    if shared := sum(graph.fields["rollouts"] for graph in stored) - len(rollouts):
        note(f"Kept once, though in more than one of the graphs: {counted(shared, 'rollout')}.")
    cues = [each for graph in stored if (each := read.load_strategies(database, graph))] or [[]]
    if len({graph.settings for graph in stored}) > 1 or any(each != cues[0] for each in cues):
        note("The graphs differ in their settings or cues. The first one's apply.")
    replacing = next((graph for graph in stored if graph.name == name), request.replace)
    return request.job(name, graded_alike(rollouts, expected), expected, cues[0], replacing, stored)


def _joined(known: Sequence[Rollout], batch: Sequence[Rollout], graph: str) -> list[Rollout]:
    """A rollout that is in both gets the properties of both. A second value is kept as `<name>_2`."""
    rollouts = join(known, batch, graph)
    if len(rollouts) == len(known) + len(batch):
        return rollouts
    again = {
        (rollout.texts, spelled): rollout
        for rollout in batch
        for spelled in (rollout.id, f"{graph}/{rollout.id}")
    }
    differing = set()
    for at, rollout in enumerate(known):
        if (other := again.get((rollout.texts, rollout.id))) is None:
            continue
        properties = {**other.properties, **rollout.properties}
        for name, value in other.properties.items():
            free = name
            while name != _SOURCE and properties.setdefault(free, value) != value:
                free += "_2"
            if free != name:
                differing.add((name, free))
        rollouts[at] = replace(rollout, properties=properties)
    for name, free in sorted(differing):
        note(f"Where {graph} gives a shared rollout another {name}, that is kept as {free}.")
    return rollouts
