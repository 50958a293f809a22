"""What a language model adds to a stored graph. A reply is paid for once, and all or none is stored."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from cotgraph.api.core import GraphCore
from cotgraph.data.records import STORED_NAMES
from cotgraph.errors import InputError
from cotgraph.llm.endpoint import Endpoint
from cotgraph.store import write

if TYPE_CHECKING:
    from cotgraph.llm.client import ChatClient

_YES_OR_NO = ("yes", "no")


def client_for(model: str, endpoint: Endpoint | None) -> "ChatClient":
    from cotgraph.llm.client import ChatClient

    return ChatClient(model, endpoint)


class Judging(GraphCore):
    def label(
        self,
        name: str,
        question: str,
        model: str,
        *,
        values: Sequence[str] | None = None,
        replace: bool = False,
        endpoint: Endpoint | None = None,
    ) -> pd.DataFrame:
        """Have a model answer a question about each rollout, and store that as the property `name`.

        The answer is true or false, or one of `values`. Returns each with the model's evidence.
        """
        from cotgraph.llm.labels import label_rollouts

        stored, rollouts = self._stored(), self.records()
        self._check_label(name, question, values, replace)
        labels = label_rollouts(
            client_for(model, endpoint), rollouts, question, values or _YES_OR_NO
        )
        answers = [label.value if values else label.value == "yes" for label in labels]
        write.update_nodes(self._database, stored, "rollouts", [{name: each} for each in answers])
        return pd.DataFrame(
            {
                "ordinal": range(len(rollouts)),
                "rollout": [rollout.id for rollout in rollouts],
                "value": answers,
                "evidence": [label.evidence for label in labels],
            }
        )

    def discover(
        self,
        model: str,
        out: str | os.PathLike[str] | None = None,
        *,
        sample: int = 100,
        endpoint: Endpoint | None = None,
    ) -> dict[str, dict[str, Any]]:
        """A cue dictionary that a model proposes, also written to `out`. The graph is not changed."""
        from cotgraph.ingest.strategies.cues import as_dictionary
        from cotgraph.ingest.strategies.discovery import discover

        if out is not None and Path(out).exists():
            raise InputError(f"{out} exists. Label with it (--cues), or choose another --out.")
        if sample < 1:
            raise InputError(f"--sample must be at least 1, not {sample}.")
        cues = as_dictionary(
            discover(client_for(model, endpoint), self.records(), self._steps(), sample)
        )
        if out is not None:
            Path(out).write_text(json.dumps(cues, ensure_ascii=False, indent=2) + "\n", "utf-8")
        return cues

    def name_themes(self, model: str, *, endpoint: Endpoint | None = None) -> pd.DataFrame:
        """Have a model name the themes."""
        from cotgraph.ingest.themes.llm_names import name_themes
        from cotgraph.llm.labels import problem_of

        stored, themes = self._stored(), self.traces().nodes["theme"]
        names = name_themes(client_for(model, endpoint), problem_of(self.records()), themes)
        write.update_nodes(self._database, stored, "themes", [{"label": name} for name in names])
        return self.query("themes")

    def judge_roles(
        self, model: str, *, min_rollouts: int = 2, endpoint: Endpoint | None = None
    ) -> pd.DataFrame:
        """Have a model give each cluster its role. Those of fewer rollouts keep the rule's."""
        from cotgraph.ingest.roles.llm_roles import judge_roles
        from cotgraph.llm.labels import problem_of

        stored, clusters = self._stored(), self.traces().clusters.copy()
        asked = clusters["rollouts"] >= min_rollouts
        texts = clusters.loc[asked, "text"].tolist()
        clusters.loc[asked, "role"] = judge_roles(
            client_for(model, endpoint), problem_of(self.records()), texts
        )
        write.update_nodes(
            self._database, stored, "clusters", [{"role": role} for role in clusters["role"]]
        )
        return clusters.groupby("role", as_index=False).agg(
            clusters=("id", "size"), steps=("steps", "sum")
        )

    def _check_label(
        self, name: str, question: str, values: Sequence[str] | None, replace: bool
    ) -> None:
        from cotgraph.ingest.read.columns import NAMES, plain_name

        if not name.isidentifier() or plain_name(name) in {*STORED_NAMES, *NAMES, "cotgraph"}:
            raise InputError(
                f"{name!r} cannot name a label. Use a word of your own, as in eval_aware."
            )
        if name in self.traces().properties and not replace:
            raise InputError(
                f"{self.name} has the property {name}. Use another name, or --replace."
            )
        if not question.strip():
            raise InputError("--question is empty.")
        if values is not None and len({value.strip().casefold() for value in values} - {""}) < max(
            len(values), 2
        ):
            raise InputError("Give two or more different values, or none for yes and no.")
