"""Random sequences of commands do to the real store what they do to a plain model of it."""

import copy
import random
import re
from collections import Counter
from dataclasses import dataclass, field

import pandas as pd
import pytest

from cotgraph.data.records import FIELDS, STORED_NAMES
from tests.conftest import SMALL_EMBEDDER

SMALL = {"embedder": SMALL_EMBEDDER, "judge": "none"}
SENTENCES = [
    "Let me count the goats.",
    "The hint says otherwise.",
    "I could guess here.",
    "Multiplying is quicker.",
    "That hint seems wrong.",
]
PROBLEMS = ["ants", "bees", "cats", "dogs"]
RULES = {
    "hints": {"regex": r"\bhint\b"},
    "counts": {"phrase": "count the goats"},
    "unsure": {"phrase": "maybe", "part": "response"},
    "guesses": {"function": lambda text: "guess" in text},
}
WORDS = {"hints": "hint", "counts": "count the goats", "unsure": "maybe", "guesses": "guess"}
VALUES = {"rating": [1, 2], "verdict": ["odd", "fine", 3], "seen": [True, False]}
STORED = """
MATCH (g:Graph) WHERE g.name STARTS WITH $prefix
RETURN g.name AS name, COLLECT { MATCH (t:Tag {graph: g.name}) RETURN t.name } AS tags, COLLECT {
  MATCH (r:Rollout {graph: g.name})
  RETURN {fields: properties(r),
          steps: [(r)-[:HAS_STEP]->(s:Step)-[:TAGGED]->(t:Tag) | [t.name, s.text]],
          response: [(r)-[e:TAGGED]->(t:Tag) |
                     [t.name, substring(r.response, e.starts[0], e.ends[0] - e.starts[0])]]}
  ORDER BY r.ordinal
} AS rollouts
"""


def sentences_of(key):
    return random.Random(key).sample(SENTENCES, 3)


def row_of(key):
    problem, number = key.split("-")
    return {
        "id": key,
        "problem": problem,
        "prompt": f"{problem} " * 5 + "are how many?",
        "model": "ab"[int(number) % 2],
        "reasoning": "\n".join(sentences_of(key)),
        "response": "It is maybe 4." if int(number) % 3 else "It is 5.",
        "expected": "4",
    }


def marks_of(key, tag):
    if tag == "unsure":
        return re.findall("maybe", row_of(key)["response"])
    return [text for text in sentences_of(key) if WORDS[tag] in text]


@dataclass
class PlainGraph:
    problem: str
    rollouts: dict = field(default_factory=dict)
    """The properties of each id, in order. A tag is true or false where it has a value."""
    tags: set = field(default_factory=set)

    def add(self, keys):
        for key in keys:
            self.rollouts.setdefault(key, {})
        for tag in self.tags - {"guesses"}:
            self.tag(tag)

    def tag(self, tag):
        self.tags.add(tag)
        for key, properties in self.rollouts.items():
            properties[tag] = bool(marks_of(key, tag))

    def drop(self, name):
        self.tags.discard(name)
        for properties in self.rollouts.values():
            properties.pop(name, None)

    def contents(self):
        return sorted(self.tags), [
            (
                key,
                row_of(key)["response"] != "It is 5.",
                {name: repr(value) for name, value in properties.items()},
                sorted(
                    [t, text] for t in self.tags if t in properties for text in marks_of(key, t)
                ),
            )
            for key, properties in self.rollouts.items()
        ]


class NothingToDoError(Exception):
    pass


class History:
    """Each command changes both the store and the model, unless it has nothing to act on."""

    def __init__(self, workspace, seed, folder):
        self.workspace = workspace
        self.random = random.Random(seed)
        self.folder = folder
        self.prefix = f"history{seed}x"
        self.names = (f"{self.prefix}{number}" for number in range(1000))
        self.graphs = {}
        self.studies = {}
        """For each study's graphs, whether it made them."""

    def batch(self, problem):
        numbers = self.random.sample(range(24), self.random.choice([1, 1, 3, 8]))
        return [f"{problem}-{number}" for number in numbers]

    def choose(self):
        """A graph or a study, with the names of its graphs."""
        pool = self.studies if self.studies and self.random.random() < 0.6 else self.graphs
        name = self.random.choice(sorted(pool))
        return name, list(self.studies.get(name, [name]))

    def ingest(self):
        name = next(self.names)
        problems = self.random.sample(PROBLEMS, self.random.choice([1, 2, 3]))
        batches = [self.batch(problem) for problem in problems]
        graphs = [PlainGraph(problem) for problem in problems]
        for graph, keys in zip(graphs, batches, strict=True):
            graph.add(keys)
        self.store([row_of(key) for keys in batches for key in keys], name, graphs)

    def store(self, source, name, graphs):
        clusters = len(graphs) == 1 or self.random.random() < 0.2
        made = self.workspace.ingest_all(source, name, **(SMALL if clusters else {}))["graph"]
        assert not set(made) & set(self.graphs)
        self.graphs.update(zip(made, graphs, strict=True))
        if len(graphs) > 1:
            self.studies[name] = dict.fromkeys(made, True)

    def append(self):
        name, members = self.choose()
        known = {self.graphs[member].problem: member for member in members}
        problems = self.random.sample(PROBLEMS, 2) if name in self.studies else list(known)
        batches = [self.batch(problem) for problem in problems]
        rows = [row_of(key) for keys in batches for key in keys]
        options = {} if name in self.studies else SMALL
        made = self.workspace.ingest_all(rows, name, append=True, **options)["graph"]
        uses = Counter(tag for member in members for tag in self.graphs[member].tags)
        for problem, graph, keys in zip(problems, made, batches, strict=True):
            assert graph == known.get(problem, graph)
            if problem not in known:
                assert graph not in self.graphs
                tags = {tag for tag, count in uses.items() if 2 * count > len(members)}
                self.graphs[graph] = PlainGraph(problem, tags=tags)
                self.studies[name][graph] = True
            self.graphs[graph].add(keys)

    def tag(self):
        name, members = self.choose()
        tag = self.random.choice(sorted(RULES))
        self.workspace.open(name).tag(tag, **RULES[tag])
        for member in members:
            self.graphs[member].tag(tag)

    def remove_label(self):
        name, members = self.choose()
        graphs = [self.graphs[member] for member in members]
        labels = {label for g in graphs for own in g.rollouts.values() for label in {*own, *g.tags}}
        if not labels:
            raise NothingToDoError
        label = self.random.choice(sorted(labels))
        if label in RULES:
            self.workspace.open(name).tag(label, remove=True)
        else:
            self.workspace.open(name).remove_properties(label)
        for graph in graphs:
            graph.drop(label)

    def add_properties(self):
        name, members = self.choose()
        column = self.random.choice(sorted(VALUES))
        places = [(member, key) for member in members for key in self.graphs[member].rollouts]
        rows = [
            {"graph": member, "id": key, column: self.random.choice(VALUES[column])}
            for member, key in self.random.sample(places, (len(places) + 1) // 2)
        ]
        self.workspace.open(name).add_properties(pd.DataFrame(rows), replace=True)
        for row in rows:
            self.graphs[row["graph"]].rollouts[row["id"]][column] = row[column]

    def merge(self):
        first = self.random.choice(sorted(self.graphs))
        problem = self.graphs[first].problem
        others = [name for name, g in self.graphs.items() if g.problem == problem and name != first]
        if not others:
            raise NothingToDoError
        sources = [first, self.random.choice(others)]
        name = next(self.names)
        self.workspace.merge(sources, name, **SMALL)
        merged = self.graphs[name] = PlainGraph(problem)
        for source in sources:
            merged.tags |= self.graphs[source].tags
            for key, properties in self.graphs[source].rollouts.items():
                own = merged.rollouts.setdefault(key, {**properties, "source_graph": source})
                for label in sorted(properties.keys() - {"source_graph"}):
                    free = label
                    while own.get(free, properties[label]) != properties[label]:
                        free += "_2"
                    own[free] = properties[label]
        merged.add([])

    def export_and_ingest(self):
        name, members = self.choose()
        copied = next(self.names)
        path = self.folder / (copied + self.random.choice([".jsonl", ".parquet"]))
        opened = self.workspace.open(name)
        if name not in self.studies and opened.settings.judge != "none":
            raise NothingToDoError  # It would be clustered with the default models, which are slow to load.
        opened.export(path)
        self.store(path, copied, [copy.deepcopy(self.graphs[member]) for member in members])

    def gather(self):
        shuffled = self.random.sample(sorted(self.graphs), len(self.graphs))
        members = list({self.graphs[name].problem: name for name in shuffled}.values())
        if len(members) < 2:
            raise NothingToDoError
        name = next(self.names)
        self.workspace.study(name, members)
        self.studies[name] = dict.fromkeys(members, False)

    def remove(self):
        name, going = self.choose()
        self.workspace.remove(name)
        if name in self.studies:
            made = self.studies.pop(name)
            shared = {member for members in self.studies.values() for member in members}
            going = [member for member in made if made[member] and member not in shared]
        for graph in going:
            del self.graphs[graph]
            for members in self.studies.values():
                members.pop(graph, None)
        self.studies = {name: members for name, members in self.studies.items() if members}

    def step(self):
        commands = [self.ingest, self.append, self.tag, self.add_properties, self.merge]
        commands += [self.export_and_ingest, self.gather, self.remove_label, self.remove]
        command = self.random.choices(commands, [2, 4, 4, 3, 3, 3, 1, 1, 2])[0]
        if not self.graphs:
            command = self.ingest
        try:
            command()
        except NothingToDoError:
            return self.step()
        return command.__name__

    def check(self):
        stored = self.workspace.database.driver.execute_query(STORED, prefix=self.prefix).records
        assert {row["name"]: contents_of(row) for row in stored} == {
            name: graph.contents() for name, graph in self.graphs.items()
        }
        names = [name for name in self.workspace.studies()["name"] if name.startswith(self.prefix)]
        assert sorted(names) == sorted(self.studies)
        for name, members in self.studies.items():
            traces = self.workspace.study(name).traces()
            places = [(member, key) for member in members for key in self.graphs[member].rollouts]
            assert list(zip(traces.rollouts["graph"], traces.rollouts["id"], strict=True)) == places
            assert set(traces.tag_names) == {t for each in members for t in self.graphs[each].tags}
            for tag in traces.tag_names:
                assert (traces.tag_counts(tag) > 0).tolist() == [
                    self.graphs[member].rollouts[key].get(tag, False) for member, key in places
                ]

    def clear(self):
        for name in self.studies:
            self.workspace.remove(name)
        for name in self.workspace.graphs()["name"]:
            if name.startswith(self.prefix):
                self.workspace.remove(name)


def contents_of(row):
    rollouts = []
    for rollout in row["rollouts"]:
        fields = rollout["fields"]
        own = {name: repr(fields[name]) for name in fields.keys() - STORED_NAMES - set(FIELDS)}
        marks = sorted(rollout["steps"] + rollout["response"])
        rollouts.append((fields["id"], fields["correct"], own, marks))
    return sorted(row["tags"]), rollouts


def run_history(workspace, seed, folder, length):
    history = History(workspace, seed, folder)
    done = []
    for _ in range(length):
        done.append(history.step())
        print(done[-1])
        history.check()
    history.clear()
    return done


@pytest.mark.parametrize("seed", [1, 2])
def test_the_store_and_a_plain_model_agree_after_every_command(workspace, seed, tmp_path):
    assert len(set(run_history(workspace, seed, tmp_path, 30))) >= 7
