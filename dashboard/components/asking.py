"""A question to a graph or a study, and one of its findings, in a form that an address can hold."""

import hashlib
from dataclasses import dataclass
from typing import Any

import streamlit as st

from cotgraph.dashboard import session
from cotgraph.dashboard.components import address
from cotgraph.dashboard.session import Opened
from cotgraph.errors import InputError
from cotgraph.findings.finding import Finding
from cotgraph.findings.table import FindingTable
from cotgraph.graph import Graph
from cotgraph.progress import quietly


@dataclass(frozen=True)
class Asked:
    method: str
    """Of `Graph` or `Study`."""
    about: str | None = None
    """The property that it takes."""
    groups: tuple[str, ...] = ()
    """Only these values of that property."""
    pool: bool = False
    unpaired: bool = False

    @classmethod
    def in_address(cls) -> "Asked":
        return cls(
            address.get("asked"),
            address.get("about") or None,
            tuple(st.query_params.get_all("groups")),
            bool(address.get("pooled")),
            bool(address.get("apart")),
        )

    def table(self, opened: Opened) -> FindingTable:
        """An address can name any method, so only those that give findings are called."""
        arguments: dict[str, Any] = {}
        if self.pool:
            arguments["pool"] = True
        if self.unpaired:
            arguments["unpaired"] = True
        if self.groups:
            arguments["where"] = {self.about: list(self.groups)}
        match self.method:
            case "compare" if self.about:
                arguments["by"] = self.about
            case "leanings" if isinstance(opened, Graph):
                arguments["by"] = self.about
            case "why" if self.about:
                arguments["target"] = self.about
            case "trend" if self.about:
                arguments["over"] = self.about
            case "findings":
                pass
            case _:
                raise InputError("This link is damaged: its question cannot be read.")
        table: FindingTable = session.kept(opened, self.method, **arguments)
        return table

    def address_of(self, finding: Finding) -> dict[str, Any]:
        return {
            "asked": self.method,
            "about": self.about,
            "groups": list(self.groups),
            "pooled": "true" if self.pool else None,
            "apart": "true" if self.unpaired else None,
            "feature": finding.feature.item_name,
            "finding": _fingerprint(finding),
        }


def finding_in_address(opened: Opened) -> Finding:
    with quietly():
        records = Asked.in_address().table(opened).records
    item = address.get("feature")
    for finding in [*records, *(each for record in records for each in record.along)]:
        if finding.feature.item_name == item and _fingerprint(finding) == address.get("finding"):
            return finding
    raise InputError("The finding of this link is no longer found. Overview has the current ones.")


def _fingerprint(finding: Finding) -> str:
    """What tells findings on one item apart. Their places in a table change with each new tag."""
    feature, period = finding.feature, finding.period
    when = period and (period.model, period.before, period.after)
    what = (finding.question, feature.level_name, feature.part, feature.measure)
    described = repr((what, finding.side.group, finding.outcome, when))
    return hashlib.sha256(described.encode()).hexdigest()[:8]
