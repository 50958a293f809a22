"""Loading the Cypher files.

A named query lies beside this module. Its opening comment says what it does and declares each
parameter as `// $name (type) = default: meaning`. A parameter with no default is required.
The statements that the store itself runs lie in `store/`.

A file can be pasted into any client, so it spells out the levels that have spans. Any other such
level of `levels.py` is added to those lists as the file is loaded.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from cotgraph.errors import QueryError
from cotgraph.interface import spelled
from cotgraph.levels import CLUSTER, LEVELS, SPAN_LEVELS, THEME
from cotgraph.text import as_text

OWN = "The query"
"""The name of a user's own query."""

_FOLDER = Path(__file__).parent
_DECLARATION = re.compile(r"// \$(\w+) \(([^)]+)\)(?: = (\S+))?: (.+)")
_TYPES: dict[str, Any] = {
    "text": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "integers": list[int],
    "texts": list[str],
}
_BOUND = ("graph", "study", "projection", "where")
_TEXT_OR_COMMENT = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`|//[^\n]*|/\*.*?\*/"""
_SPAN_LEVELS = re.compile(r"strategy\|theme\|role|theme\|strategy\|role", re.IGNORECASE)
_MADE_BY_CLUSTERING = {
    *("Start", "NEXT", "JUDGED", "IN_CLUSTER", "IN_THEME", "cluster_path"),
    *(
        name
        for level in LEVELS.values()
        if level.needs_clusters
        for name in (level.label, level.edge, *(level.span_fields or ()))
        if name
    ),
}
# A graph's counts of clusters or themes, an edge of any type, or a graph's nodes of any label.
_MAY_READ_CLUSTERS = re.compile(
    r"\.(?:clusters|themes)\b | \)\s*<?-\s*(?:\[[^:\]]*\]\s*)?->?\s*\( | \(\s*\w*\s*\{\s*graph\s*:",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str
    default: str | None
    """As JSON; None if the parameter is required."""
    meaning: str

    def convert(self, value: object) -> object:
        """A value of the declared type, from a Python value or from text as a user types it."""
        if self.kind not in _TYPES:
            if value not in self.kind.split("|"):
                raise QueryError(f"{self.name} is {self.kind.replace('|', ' or ')}, not {value!r}.")
            return value
        if self.kind.endswith("s"):
            items = value if isinstance(value, list | tuple) else _listed(str(value))
            value = [as_text(item) for item in items]
        elif self.kind == "text":
            value = as_text(value)
        try:
            return TypeAdapter(_TYPES[self.kind]).validate_python(value)
        except ValidationError:
            raise QueryError(f"{self.name} takes {self.kind} values, not {value!r}.") from None


@dataclass(frozen=True)
class NamedQuery:
    name: str
    description: str
    parameters: tuple[Parameter, ...]
    cypher: str

    @property
    def statements(self) -> list[str]:
        """One statement, or three for GDS: project a graph, run the algorithm, drop the graph."""
        ends = [match.start() for match in re.finditer(";", self.code)]
        cuts = zip([0, *(end + 1 for end in ends)], [*ends, len(self.cypher)], strict=True)
        # Blank lines keep the line numbers of Neo4j's messages those of the whole text.
        return [
            "\n" * self.cypher.count("\n", 0, start) + self.cypher[start:end]
            for start, end in cuts
            if self.code[start:end].strip()
        ]

    @cached_property
    def code(self) -> str:
        """The Cypher with its comments, and what its quotation marks hold, as spaces."""

        def blank(match: re.Match[str]) -> str:
            mark = "" if match[0][0] == "/" else match[0][0]
            return mark + " " * (len(match[0]) - 2 * len(mark)) + mark

        return re.sub(_TEXT_OR_COMMENT, blank, self.cypher, flags=re.DOTALL)

    @cached_property
    def quoted(self) -> set[str]:
        """What its quotation marks and backticks hold."""
        found = re.findall(_TEXT_OR_COMMENT, self.cypher, flags=re.DOTALL)
        return {each[1:-1] for each in found if not each.startswith("/")}

    @property
    def reads_ideas(self) -> bool:
        return bool(re.search(r"\b(?:Idea|SAYS)\b", self.code))

    def reads_clusters(self, given: Mapping[str, object]) -> bool:
        """With these parameters, it may read what a problem has only once it is clustered."""
        names = set(re.findall(r"\w+", self.code))
        names |= self.quoted
        declared = [each.default for each in self.parameters if each.name == "level"]
        if declared or self.uses("projection"):
            usual = json.loads(declared[0] or "null") if declared else CLUSTER.name
            level = LEVELS.get(str(given.get("level") or usual))
            if level is None or level.needs_clusters:
                return True
            names.discard(THEME.label)
        elif "SWITCH" in names and names.isdisjoint(level.label for level in SPAN_LEVELS):
            return True
        return bool(names & _MADE_BY_CLUSTERING or _MAY_READ_CLUSTERS.search(self.code))

    def uses(self, parameter: str) -> bool:
        return bool(re.search(rf"\${parameter}\b", self.code))

    def bind(self, given: Mapping[str, object]) -> dict[str, object]:
        """A value for every declared parameter. A user's own query may take others too."""
        names = [parameter.name for parameter in self.parameters]
        if self.name != OWN and (unknown := sorted(set(given) - set(names))):
            takes = ", ".join(names) or "none"
            raise QueryError(f"{self.name} has no parameter {unknown[0]} (it takes: {takes}).")
        values = dict(given)
        for parameter in self.parameters:
            if given.get(parameter.name) is not None:
                values[parameter.name] = parameter.convert(given[parameter.name])
            elif parameter.default is not None:
                values[parameter.name] = json.loads(parameter.default)
            else:
                raise QueryError(
                    f"{self.name} needs {as_parameter(parameter.name, '...')}: {parameter.meaning}."
                )
        return values


@cache
def named_queries() -> dict[str, NamedQuery]:
    return {path.stem: parse(_load(path), path.stem) for path in sorted(_FOLDER.glob("*.cypher"))}


@cache
def statement(name: str) -> str:
    """One of the store's own statements."""
    return _load(_FOLDER / "store" / f"{name}.cypher")


def _load(path: Path) -> str:
    def with_all_levels(listed: re.Match[str]) -> str:
        names = [level.name if listed[0].islower() else str(level.label) for level in SPAN_LEVELS]
        return "|".join(dict.fromkeys([*listed[0].split("|"), *names]))

    return _SPAN_LEVELS.sub(with_all_levels, path.read_text("utf-8"))


def as_parameter(name: str, value: object) -> str:
    """How the user gives a query's parameter."""
    return spelled(python=f"the parameter {name}={value}", terminal=f"--param {name}={value}")


def parse(cypher: str, name: str = OWN) -> NamedQuery:
    """A shipped query or a user's own, whose declarations count just the same."""
    header = re.split(r"^(?!//)", cypher.lstrip(), maxsplit=1, flags=re.MULTILINE)[0].splitlines()
    declared = [
        Parameter(*match.groups()) for line in header if (match := _DECLARATION.match(line))
    ]
    return NamedQuery(
        name,
        " ".join(line[3:] for line in header if not line.startswith("// $")),
        tuple(parameter for parameter in declared if parameter.name not in _BOUND),
        cypher,
    )


def _listed(text: str) -> list[str]:
    """The items of `1,2`, `1 > 2` or `[1, 2]`."""
    return [item.strip(" \"'") for item in re.split(r"-?>|,", text.strip(" []")) if item.strip()]
