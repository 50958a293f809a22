"""Which graph each problem of an input goes to, and which study they all belong to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from cotgraph.data.records import Rollout
from cotgraph.ingest.language import same_problem
from cotgraph.store import graphs, studies
from cotgraph.store.database import Database, Rows


@dataclass(frozen=True)
class Naming:
    name: str | None
    """The name that the user gave."""
    append: bool
    open_database: Callable[[], Database]

    def graph(self, problem: str, rollout: Rollout, problems: int) -> str:
        """The graph's name. A batch that is appended to a study finds its problem's graph there."""
        if self.name is None:
            return problem
        if not self._members:
            return self.name if problems == 1 else f"{self.name}-{problem}"
        if rollout.problem:
            found = [row for row in self._members if row["problem"] == rollout.problem]
        else:
            found = [row for row in self._members if row["prompt"] == rollout.prompt] or [
                row
                for row in self._members
                if same_problem(row["prompt"] or "?", rollout.prompt or "??")
            ]
        return str(found[0]["graph"]) if found else f"{self.name}-{problem}"

    def gather(self, stem: str, members: Sequence[str], *, replace: bool) -> str | None:
        """Put the graphs of several problems into their study, and name it."""
        if len(members) < 2 and not self._members:
            return None
        database, wanted = self.open_database(), self.name or stem
        for name in (f"{wanted}-study-{n}" if n > 1 else wanted + "-study" * n for n in count()):
            study = studies.find(database, name)
            before = (
                [graph.name for graph in study.graphs]
                if study
                else [row["graph"] for row in self._members]
            )
            # A file's name says little, so it joins a study of that name only if they share a graph.
            if not graphs.find(database, name) and (
                self.name or not study or set(before) & set(members)
            ):
                break
        kept = [] if replace else before
        studies.gather(
            database,
            name,
            list(dict.fromkeys([*kept, *members])),
            ingested=not study or study.ingested,
        )
        return name

    @cached_property
    def _members(self) -> Rows:
        """The problems of the study that is appended to. Format 1 knew it only by its graphs' prefix."""
        if not (self.append and self.name) or graphs.find(
            database := self.open_database(), self.name
        ):
            return []
        study = studies.find(database, self.name)
        names = [graph.name for graph in study.graphs] if study else []
        return database.read("problems", names=names, prefix=None if study else f"{self.name}-")
