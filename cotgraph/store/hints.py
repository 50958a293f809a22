"""Slips in a user's Cypher that Neo4j answers with nulls or no rows, in place of an error."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from cotgraph.levels import LEVELS
from cotgraph.queries.catalog import NamedQuery
from cotgraph.store.database import Database
from cotgraph.text import some

_STEP = {name: ["INTEGER"] for name in ("index", "start", "end", "turn")}
_STEP |= {name: ["STRING"] for name in ("text", "role", "leaning", "tool", "result")}
_NODE = re.compile(r"\(\s*(\w*)\s*:\s*(\w+)\s*(?:\{([^{}]*)\})?\s*(?=\)|WHERE\b)", re.IGNORECASE)
_VALUE = r"(-?\d|['\"]|\$\w+|true\b|false\b)"
_NAME = re.compile(r"[(\[]\s*\w*\s*:\s*(\w+)")
_OURS = [
    *("Rollout", "Step", "Prefix", "Study", "RESAMPLED", "JUDGED"),
    *(name for level in LEVELS.values() for name in (level.label, level.edge) if name),
]
_KINDS = {"STRING": "text", "INTEGER": "a number", "FLOAT": "a number", "BOOLEAN": "true or false"}


def hints(
    database: Database, builds: Sequence[str], query: NamedQuery, parameters: Mapping[str, object]
) -> Iterator[str]:
    @cache
    def types_of(label: str) -> Mapping[str, list[str]]:
        if label == "Step":
            return _STEP
        rows = database.read("property_types", builds=list(builds), label=label)
        return {row["name"]: row["types"] for row in rows}

    if named := set(_NAME.findall(query.code)) - set(_OURS):
        known = [*database.read("names_in_use")[0]["names"], *_OURS]
        for name in sorted(named - set(known)):
            yield f"Nothing has the label or type {name}.{_suggestion(name, known)}"
    for label, name, value in _uses(query.code):
        if not (types := types_of(label)):
            continue
        if (label, name) == ("Step", "graph"):
            yield (
                "A Step has no graph. Reach it from its rollout: "
                "(:Rollout {graph: $graph})-[:HAS_STEP]->(:Step)."
            )
        elif name not in types:
            own = sorted(types.keys() - {"cotgraph_build"})
            mend = _suggestion(name, own) or f" They have: {some(own, 30)}."
            yield f"No {label} here has the property {name}.{mend}"
        elif kind := _kind(value, parameters):
            stored = {_KINDS.get(each, "a list") for each in types[name]}
            if kind not in stored:
                quoted = " Put the value in quotation marks." if stored == {"text"} else ""
                yield f"{label}.{name} is {min(stored)}, so it never equals {kind}.{quoted}"


def _uses(code: str) -> Iterator[tuple[str, str, str]]:
    """Each (label, property, the start of the value that it is compared with, if any)."""
    nodes = _NODE.findall(code)
    for variable, label, fields in nodes:
        for name, value in re.findall(rf"(?:^|,)\s*(\w+)\s*:\s*{_VALUE}?", fields):
            yield label, name, value
        if variable and {each[1] for each in nodes if each[0] == variable} == {label}:
            lookup = (
                rf"(?<![\w.$]){variable}\.(\w+)\b(?![.(])(?:\s*(?:[<>=]+|(?i:IN)\s*\[)\s*{_VALUE})?"
            )
            yield from ((label, name, value) for name, value in re.findall(lookup, code))


def _kind(value: str, parameters: Mapping[str, object]) -> str | None:
    if value.startswith("$"):
        kind = {str: "STRING", int: "INTEGER", float: "FLOAT", bool: "BOOLEAN"}
        return _KINDS.get(kind.get(type(parameters.get(value[1:])), ""))
    kinds = {"": "", "'": "STRING", '"': "STRING", "true": "BOOLEAN", "false": "BOOLEAN"}
    return _KINDS.get(kinds.get(value, "INTEGER"))


def _suggestion(name: str, known: Sequence[str]) -> str:
    spelled = {each.lower(): each for each in known}
    near = difflib.get_close_matches(name.lower(), spelled, 1)
    return f" Did you mean {spelled[near[0]]}?" if near else ""
