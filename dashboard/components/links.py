"""Where a click leads. A click on a count opens exactly the rollouts that were counted."""

import base64
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from cotgraph import levels
from cotgraph.dashboard import session
from cotgraph.dashboard.components import address
from cotgraph.dashboard.components.page import Row
from cotgraph.data.arrays import Bools
from cotgraph.errors import CotgraphError, InputError
from cotgraph.plotting.flow_tables import Flow
from cotgraph.text import shorten


def to_cluster(row: Row) -> None:
    if row["cluster"] is not None:
        address.go("Cluster", cluster=row["cluster"])


def naming(row: Row) -> dict[str, Any]:
    """How an address names a rollout of a graph or of a study."""
    return {"problem": row.get("graph"), "rollout": row["ordinal"]}


def to_rollout(row: Row, level: str | None = None) -> None:
    address.go("Rollouts", **naming(row), step=row.get("index"), level=level)


def to_problem(name: str, ordinal: int | None = None) -> None:
    """To a problem's findings; while it has no clusters, to its rollouts, which need none."""
    try:
        is_ready = session.workspace().graph(name).clustered
    except CotgraphError:
        is_ready = True  # The page that opens says what is wrong.
    if is_ready:
        address.go("Overview", graph=name)
    else:
        address.go("Rollouts", graph=name, rollout=ordinal)


def to_rollouts(ordinals: Iterable[int], title: str, **more: Any) -> None:
    """The address holds the rollouts as bits, so the link stays right when more are appended."""
    bits = np.packbits(np.bincount(np.fromiter(ordinals, np.int64), minlength=1) > 0)
    picked = base64.urlsafe_b64encode(zlib.compress(bits.tobytes())).decode()
    address.go("Rollouts", picked=picked, title=shorten(title, 300), **more)


def picked(count: int) -> Bools:
    """Which of a graph's rollouts the address picks; with no pick, all."""
    if not (text := address.get("picked")):
        return np.ones(count, bool)
    try:
        bits = zlib.decompressobj().decompress(base64.urlsafe_b64decode(text), count // 8 + 1)
    except (ValueError, zlib.error):
        raise InputError("This link is damaged: its list of rollouts cannot be read.") from None
    return np.unpackbits(np.frombuffer(bits, np.uint8), count=count).astype(bool)


def to_item(level: str, item: object, title: str, **more: Any) -> None:
    """To the passages of a node, or with `then` of a transition."""
    address.go("Rollouts", kind=level, item=item, title=shorten(title, 300), **more)


def from_flow(flow: Flow, subject: str, mark: Row) -> None:
    if "ordinal" in mark:
        to_rollout(mark)
        return
    nodes = flow.nodes.iloc[list(mark["nodes"])].to_dict("records")
    inner = [node["id"] for node in nodes if node["kind"] == flow.level]
    if flow.level == levels.CLUSTER.name and len(nodes) == len(inner) == 1 and flow.members.all():
        address.go("Cluster", cluster=inner[0])
        return
    texts = [shorten(node["text"], 110) for node in nodes]
    if nodes[-1]["kind"] == "answer":
        texts[-1] = f"Answer: {texts[-1]}"
    title = " → ".join(texts)
    if not flow.members.all():
        title += f", among {subject}"
    place = (
        {"kind": flow.level, **dict(zip(("item", "then"), inner, strict=False))} if inner else {}
    )
    to_rollouts(flow.rollouts_at(mark["nodes"]), title, **place)


def to_answer(bar: Row) -> None:
    to_rollouts(bar["ordinals"], bar["title"])
