"""Each way of labelling steps, declared once: its name, its nodes, its spans and its wording.

The store, the findings, the pictures and the dashboard take what they need from here.
"""

from dataclasses import dataclass

from cotgraph.errors import InputError


@dataclass(frozen=True, kw_only=True, eq=False)
class Level:
    name: str
    plural: str
    predicate: str
    """What a rollout that has it does, after a plural subject. It takes `text`, or that `quoted`."""
    transition: str = "go from {quoted} to {then_quoted}"
    """The same, for one that directly follows another."""
    weight: float = 1.0
    """How much a difference in it tells a reader. Findings are ranked by that."""
    label: str | None = None
    """The label of its nodes in Neo4j."""
    edge: str | None = None
    """The type of the edges from steps to its nodes."""
    span_fields: tuple[str, str] | None = None
    """The properties of a stored rollout that hold its spans: their labels, and their first steps."""
    needs_clusters: bool = False
    """It belongs to one problem, and a study has none."""

    def __reduce__(self) -> tuple[object, ...]:
        """A finding that is read from the cache refers to the same level again."""
        return level_named, (self.name,)


CLUSTER = Level(
    name="cluster",
    plural="clusters",
    predicate="say {quoted} or the like",
    label="Cluster",
    needs_clusters=True,
)
THEME = Level(
    name="theme",
    plural="themes",
    predicate="dwell on the theme {quoted}",
    weight=0.4,
    label="Theme",
    span_fields=("theme_path", "theme_starts"),
    needs_clusters=True,
)
STRATEGY = Level(
    name="strategy",
    plural="strategies",
    predicate="use the strategy {quoted}",
    weight=0.6,
    label="Strategy",
    edge="USES",
    span_fields=("algorithm", "algorithm_starts"),
)
ROLE = Level(
    name="role",
    plural="roles",
    predicate="{text}",
    transition="{text} and then {then_text}",
    weight=0.5,
    label="Role",
    span_fields=("role_path", "role_starts"),
)
LEANING = Level(
    name="leaning",
    plural="leanings",
    predicate="{text}",
    transition="change their mind from {text} to {then_text}",
    weight=1.2,
    span_fields=("leaning_path", "leaning_starts"),
)
IDEA = Level(
    name="idea",
    plural="ideas",
    predicate="say {quoted} or the like",
    label="Idea",
    edge="SAYS",
    needs_clusters=True,
)
TAG = Level(
    name="tag",
    plural="tags",
    predicate="have the tag {text}",
    weight=1.5,
    label="Tag",
    edge="TAGGED",
)
TOOL = Level(
    name="tool",
    plural="tools",
    predicate="call {text}",
    transition="call {text} and then {then_text}",
)
PHRASE = Level(name="phrase", plural="phrases", predicate="say {quoted}", weight=1.5)

# These measure a whole rollout, and label no step.
ACCURACY = Level(name="accuracy", plural="outcomes", predicate="{text}")
LENGTH = Level(name="length", plural="lengths", predicate="{text}", weight=0.6)
PROPERTY = Level(name="property", plural="properties", predicate="have {text}")

LEVELS = {
    level.name: level
    for level in (
        *(CLUSTER, THEME, STRATEGY, ROLE, LEANING, IDEA, TAG, TOOL, PHRASE),
        *(ACCURACY, LENGTH, PROPERTY),
    )
}
SPAN_LEVELS = [level for level in LEVELS.values() if level.label and level.span_fields]
"""The levels whose nodes are joined by `SWITCH` edges."""
DRAWN_LEVELS = [CLUSTER, *SPAN_LEVELS]
"""The levels that can be drawn, exported as a graph, or projected for GDS."""


def level_named(name: str) -> Level:
    return LEVELS[name]


def drawn_level(name: str) -> Level:
    for level in DRAWN_LEVELS:
        if level.name == name:
            return level
    names = ", ".join(level.name for level in DRAWN_LEVELS)
    raise InputError(f"There is no level {name}. The levels are: {names}.")
