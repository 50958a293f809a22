"""A graph's themes and strategies: changing them needs no embedding."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from cotgraph.api.core import GraphCore
from cotgraph.data.arrays import Level
from cotgraph.errors import InputError
from cotgraph.progress import note
from cotgraph.store import read, write
from cotgraph.store.leiden import leiden

if TYPE_CHECKING:
    from cotgraph.ingest.strategies import CueCheck
    from cotgraph.ingest.strategies.cues import Cues


class Levels(GraphCore):
    def themes(self, count: int | None = None) -> pd.DataFrame:
        """The themes. With `count`, they are first found anew."""
        if count is not None:
            from cotgraph.ingest.themes import find_themes

            stored, traces = self._stored(), self.traces()
            settings = replace(stored.settings, themes=count)
            communities = partial(leiden, self._database)
            level = find_themes(
                traces.paths, traces.clusters, count, settings.min_span, communities
            )
            write.write_level(self._database, stored, level, settings)
            if len(level.nodes) != count:
                note(f"The clusters divide into {len(level.nodes)} themes at most.")
        return self.query("themes")

    def strategies(
        self, cues: "Cues | None" = None, *, min_span: int | None = None
    ) -> pd.DataFrame:
        """How the strategies are used. With `cues` or `min_span`, the graph is first relabelled."""
        if cues is not None or min_span is not None:
            stored = self._stored()
            settings = stored.settings
            if min_span is not None:
                settings = replace(settings, min_span=min_span)
            level, _ = self._label(cues, settings.min_span)
            write.write_level(self._database, stored, level, settings)
        self._require_cues()
        return self.query("strategy_usage")

    def cues(self) -> dict[str, dict[str, Any]]:
        """The cue dictionary that labels the graph; empty if there is none."""
        from cotgraph.ingest.strategies.cues import as_dictionary

        return as_dictionary(read.load_strategies(self._database, self._stored()))

    def check_cues(self, cues: "Cues | None" = None) -> "CueCheck":
        """How a dictionary, by default the graph's own, fits the text. Nothing is changed."""
        return self._label(cues, self.settings.min_span)[1]

    def _require_cues(self) -> "Cues":
        if not (cues := self.cues()):
            raise InputError(
                f"{self.name} has no strategies yet. Give --cues FILE, or --discover with a --model."
            )
        return cues

    def _label(self, cues: "Cues | None", min_span: int) -> "tuple[Level, CueCheck]":
        from cotgraph.ingest.strategies import label_strategies
        from cotgraph.ingest.strategies.cues import load_cues

        strategies = load_cues(self._require_cues() if cues is None else cues)
        prompts = set(self.traces().rollouts["prompt"].dropna())
        return label_strategies(self._steps(), prompts, strategies, min_span)
