"""Loading the Cypher files.

A named query lies beside this module. Its opening comment says what it does and declares each
parameter as `// $name (type) = default: meaning`. A parameter with no default is required.
The statements that the store itself runs lie in `store/`.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from cotgraph.errors import QueryError
from cotgraph.text import as_text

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
_BOUND = ("graph", "projection")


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
        return self.cypher.split(";\n")

    def bind(self, given: Mapping[str, object]) -> dict[str, object]:
        """A value for every parameter."""
        names = [parameter.name for parameter in self.parameters]
        if unknown := sorted(set(given) - set(names)):
            takes = ", ".join(names) or "none"
            raise QueryError(f"{self.name} has no parameter {unknown[0]} (it takes: {takes}).")
        values = {}
        for parameter in self.parameters:
            if given.get(parameter.name) is not None:
                values[parameter.name] = parameter.convert(given[parameter.name])
            elif parameter.default is not None:
                values[parameter.name] = json.loads(parameter.default)
            else:
                raise QueryError(
                    f"{self.name} needs --param {parameter.name}=...: {parameter.meaning}."
                )
        return values


@cache
def named_queries() -> dict[str, NamedQuery]:
    return {path.stem: _parse(path) for path in sorted(_FOLDER.glob("*.cypher"))}


@cache
def statement(name: str) -> str:
    """One of the store's own statements."""
    return (_FOLDER / "store" / f"{name}.cypher").read_text("utf-8")


def _parse(path: Path) -> NamedQuery:
    cypher = path.read_text("utf-8")
    header = re.split(r"^(?!//)", cypher, maxsplit=1, flags=re.MULTILINE)[0].splitlines()
    declared = [
        Parameter(*match.groups()) for line in header if (match := _DECLARATION.match(line))
    ]
    return NamedQuery(
        path.stem,
        " ".join(line[3:] for line in header if not line.startswith("// $")),
        tuple(parameter for parameter in declared if parameter.name not in _BOUND),
        cypher,
    )


def _listed(text: str) -> list[str]:
    """The items of `1,2`, `1 > 2` or `[1, 2]`."""
    return [item.strip(" \"'") for item in re.split(r"-?>|,", text.strip(" []")) if item.strip()]
