"""Where a click leads."""

from cotgraph.dashboard.components import address
from cotgraph.dashboard.components.page import Row


def to_cluster(row: Row) -> None:
    if row["cluster"] is not None:
        address.go("Cluster", cluster=row["cluster"])


def to_rollout(row: Row) -> None:
    address.go("Rollouts", rollout=row["ordinal"], step=row.get("index"))


def to_node(node: Row) -> None:
    """From a node of a picture, one level down."""
    if node["kind"] == "cluster":
        address.go("Cluster", cluster=node["id"])
    elif node["kind"] == "theme":
        address.go("Graph", level="cluster", theme=node["id"])
    elif node["kind"] == "strategy":
        address.go("Rollouts", pattern=node["id"])
    else:
        address.go("Rollouts", answer=node["id"] if node["kind"] == "answer" else None)


def to_edge(source: Row, target: Row) -> None:
    """From an edge of a picture to the places where it is taken."""
    ends = [node["id"] for node in (source, target) if node["kind"] == "cluster"]
    if source["kind"] == target["kind"] != "cluster":
        group = {
            name: address.get(name)
            for name in ("by", "value")
            if address.get("view") == "Strategies"
        }
        address.go(
            "Strategies", level=source["kind"], source=source["id"], target=target["id"], **group
        )
    elif ends:
        address.go(
            "Rollouts", through=ends, answer=target["id"] if target["kind"] == "answer" else None
        )


def to_finding(row: Row) -> None:
    """From a row of `compare` or `forks` to the text behind it."""
    level, _, transition = row["level"].partition("_")
    source, _, target = row["item"].partition(" > ") if transition else (row["item"], "", "")
    if level == "cluster" and transition:
        address.go("Rollouts", through=[source, target])
    elif transition or (level == "theme" and "way" in row):
        address.go("Strategies", level=level, source=source, target=row.get("way", target))
    else:
        to_node({"kind": level, "id": source})
