"""The few ideas that best explain an outcome. Each is an association, until it is confirmed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cotgraph.data.arrays import Bools, GraphTraces, Ints, Matrix, RaggedArray
from cotgraph.findings import sentences
from cotgraph.findings.idea_inputs import IdeaInputs
from cotgraph.findings.strata import Grouping, Strata
from cotgraph.ingest.language import answer_value, parse
from cotgraph.interface import option
from cotgraph.progress import note
from cotgraph.stats.search import FEWEST_A_SIDE, Candidates, Found, mixed, search

COLUMNS = [
    *("finding", "outcome", "idea", "text", "with_rollouts", "with_rate", "without_rollouts"),
    *("without_rate", "effect", "low", "high", "p", "significant", "position", "examples", "tag"),
]
FEWEST_ROLLOUTS = 2 * FEWEST_A_SIDE
_MOST_VALUES, _EXAMPLES = 6, 3
_NO_RESULT = 0.3
"""Of two ideas that go with the outcome about equally, one with a result tells more."""
_LONGER, _MORE_STEPS = 1.2, 5


def no_findings() -> pd.DataFrame:
    return pd.DataFrame(columns=COLUMNS).astype({"significant": bool, "idea": "Int64"})


def obstacle(traces: GraphTraces, target: str) -> str | None:
    """What keeps a target from being explained at all."""
    if target in ("correct", "answer") and target not in traces.properties:
        if "answer" not in traces.properties:
            return (
                "No rollout has an answer. Check the grading with preview, "
                f"or choose a {option('target')}."
            )
        return (
            f"No rollout is graded. Ingest with {option('expected')}, "
            f"or explain the answers with {option('target', 'answer')}."
        )
    outcomes = Grouping.by(traces, target)
    if len(outcomes.values) < 2:
        instead = f" Try {option('target', 'answer')}." * (target == "correct")
        said = sentences.outcome(target, outcomes.values[0])
        return (
            f"All {outcomes.sizes[0]:,} rollouts with a value for {target} {said}, "
            f"so nothing differs.{instead}"
        )
    if outcomes.sizes.sum() < FEWEST_ROLLOUTS or outcomes.sizes.sum() - outcomes.sizes.max() < 3:
        return (
            f"Too few rollouts to explain {target}: "
            f"{outcomes.sizes.max():,} of the {outcomes.sizes.sum():,} end alike. Sample more."
        )
    return None


def explain(material: IdeaInputs, target: str, within: str | Sequence[str] | None) -> pd.DataFrame:
    traces = material.traces
    outcomes = Grouping.by(traces, target)
    strata = Strata.around(traces, outcomes, pool=False, within=within)
    for each in strata.confounded:
        note(f"The {each} settles {target}, so the two cannot be told apart.")
    features = _Features(material, target)
    if two := len(outcomes.values) == 2:
        values = [outcomes.values.index("true") if "true" in outcomes.values else 0]
    else:
        common = np.argsort(-outcomes.sizes, kind="stable")[:_MOST_VALUES]
        values = [at for at in common.tolist() if outcomes.sizes[at] >= FEWEST_A_SIDE]
    base = np.where(outcomes.codes >= 0, strata.codes, -1)
    rows, detectable, took_part = [], [], np.zeros(len(base), bool)
    for value in values:
        hit, said = outcomes.codes == value, sentences.outcome(target, outcomes.values[value])
        codes, held = _with_length(hit, base, traces.paths.lengths, strata.within, said)
        result = search(features.candidates, hit, codes, searches=len(values), more_only=not two)
        took_part |= mixed(hit, base)
        detectable.append(result.detectable)
        for rank, found in enumerate(result.found):
            row = features.row(found, hit, base >= 0, said, held, rank)
            rows.append(row | {"outcome": f"{target} = {outcomes.values[value]}", "rank": rank})
    _note_coverage(traces, strata, base >= 0, took_part, target)
    if not any(row["significant"] for row in rows):
        note(
            _nothing_found(
                min(filter(np.isfinite, detectable), default=np.nan), int(took_part.sum())
            )
        )
    if not rows:
        return no_findings()
    table = pd.DataFrame(rows).assign(
        size=lambda each: -np.minimum(each["low"].abs(), each["high"].abs())
    )
    table = table.sort_values(
        ["significant", "rank", "p", "size"], ascending=[False, True, True, True]
    )
    table = table[table["significant"]] if table["significant"].any() else table.head(1)
    return table[COLUMNS].astype({"idea": "Int64"}).reset_index(drop=True)


class _Features:
    """The ideas, and then the user's tags."""

    def __init__(self, material: IdeaInputs, target: str) -> None:
        self.material, self.wordings = material, material.wordings
        self.closing = target not in ("correct", "answer")
        traces, ideas = material.traces, material.ideas
        whole = [
            name for name in traces.tags if name != target and traces.rollouts[name].notna().all()
        ]
        self.tags = [(name, traces.tags[name]) for name in whole]
        tagged = [sparse.csr_array((steps.lengths > 0)[None].astype("f")) for _, steps in self.tags]
        presence = ideas.presence(self.wordings, closing=self.closing)
        self.presence = sparse.vstack([presence, *tagged], format="csr")
        count, (items, places, owners) = len(ideas.has_content), _columns(self.wordings)
        shares = np.bincount(items, places / self.wordings.lengths[owners], count)
        position = (
            ideas.texts @ shares / np.maximum(ideas.texts @ np.bincount(items, None, count), 1)
        )
        reportable = ideas.has_content[ideas.names] if self.closing else ~self._gives_away(presence)
        self.candidates = Candidates(
            self.presence,
            np.append(_NO_RESULT * ~ideas.has_result, np.zeros(len(tagged))),
            np.append(position, np.full(len(tagged), 0.5)),
            np.append(reportable, np.ones(len(tagged), bool)),
        )

    def _gives_away(self, presence: Matrix) -> Bools:
        """The ideas whose result or option is what most of their rollouts answer."""
        ideas, texts = self.material.ideas, self.material.steps.texts
        codes, answers = pd.factorize(self.material.traces.rollouts["answer"])
        answered = np.flatnonzero(codes >= 0)
        gave = sparse.csr_array(
            (np.ones(len(answered)), (answered, codes[answered])), (len(codes), len(answers) or 1)
        )
        counts = sparse.csr_array(presence @ gave).toarray()
        spelled = [answer_value(answer) for answer in answers]
        gives_away = np.zeros(len(ideas.ids), bool)
        for row in np.flatnonzero(counts.max(axis=1) * 2 > counts.sum(axis=1)).tolist():
            meaning = parse(
                texts[ideas.names[row]]
            )  # Of an expression, the step that works it out.
            stated = {*(each.value for each in meaning.results[-1:]), *meaning.options}
            gives_away[row] = spelled[counts[row].argmax()] in stated and not meaning.denies
        return gives_away

    def row(
        self, found: Found, hit: Bools, known: Bools, said: str, held: str, rank: int
    ) -> dict[str, Any]:
        ideas, at = self.material.ideas, found.feature
        if at < len(ideas.ids):
            text, steps = (
                self.material.name(at),
                ideas.steps(at, self.wordings, closing=self.closing),
            )
            names: dict[str, object] = {"idea": int(ideas.ids[at]), "tag": None}
            subject = f"Rollouts that {sentences.saying(text, int(ideas.ids[at]))}"
        else:
            text, steps = self.tags[at - len(ideas.ids)]
            names, subject = {"idea": None, "tag": text}, f"Rollouts with the tag {text}"
        says, other = known & (steps.lengths > 0), known & (steps.lengths == 0)
        position = float(
            np.median((steps.items[steps.bounds[:-1][says]] + 1) / self.wordings.lengths[says])
        )
        counts = [sentences.counts(int(hit[side].sum()), int(side.sum())) for side in (says, other)]
        scope = [f"within each {held}"] * bool(held) + ["beyond the findings before it"] * bool(
            rank
        )
        finding = (
            f"{subject} ({sentences.place(position)}) {said} {'more' if found.effect > 0 else 'less'} often: "
            f"{counts[0]}, against {counts[1]}; {''.join(each + ', ' for each in scope)}"
            f"an estimated {sentences.interval(found.effect, found.low, found.high)}."
        )
        if (hit[says].mean() - hit[other].mean()) * found.effect < 0:
            finding += " The plain counts point the other way, as they mix unlike rollouts."
        typical = self.material.traces.rollouts["ordinal"][says & (hit == (found.effect > 0))]
        return (
            found._asdict()
            | names
            | {
                "finding": finding
                if found.significant
                else f"Not significant, and may be chance: {finding}",
                "text": text,
                "with_rollouts": int(says.sum()),
                "with_rate": hit[says].mean(),
                "without_rollouts": int(other.sum()),
                "without_rate": hit[other].mean(),
                "position": position,
                "examples": typical[:_EXAMPLES].tolist(),
            }
        )


def _columns(wordings: RaggedArray) -> tuple[Ints, Ints, Ints]:
    return wordings.items, wordings.places, wordings.owners


def _with_length(hit: Bools, strata: Ints, lengths: Ints, held: str, said: str) -> tuple[Ints, str]:
    """A long rollout says more of everything. So where length goes with the outcome, it is held too."""
    if not (used := mixed(hit, strata)).any():
        return strata, held
    table = pd.DataFrame({"hit": hit, "steps": lengths})[used]
    usual = table.groupby(strata[used]).transform("mean")
    excess = table - usual
    slope = (excess["hit"] * excess["steps"]).sum() / (excess["hit"] ** 2).sum()
    z = np.sqrt(len(table)) * (excess["hit"].corr(excess["steps"]) if excess["steps"].any() else 0)
    if abs(z) < 2 or abs(slope) < max(_MORE_STEPS, (_LONGER - 1) * usual["steps"].mean()):
        return strata, held
    note(
        f"Rollouts that {said} are about {abs(slope):,.0f} steps {'longer' if slope > 0 else 'shorter'} "
        "than the others, so ideas are tested among rollouts of like length."
    )
    ranks = pd.Series(lengths).groupby(strata).rank(pct=True).to_numpy()
    bands = np.ceil(ranks * (2 if used.sum() < 150 else 4)).astype(np.int64)
    return np.where(
        strata < 0, -1, 5 * strata + bands
    ), f"{held} and band of length" if held else "band of length"


def _note_coverage(
    traces: GraphTraces, strata: Strata, known: Bools, took_part: Bools, target: str
) -> None:
    if missing := int((~known).sum()):
        note(f"{missing:,} rollouts have no value for {target}, and are left out.")
    if strata.held and (idle := known & ~took_part).any():
        instead = f" {option('target', 'answer')} explains their answers." * (target == "correct")
        note(
            f"These took no part in the test, as {target} does not vary within them: "
            f"{strata.describe(traces, idle)}.{instead}"
        )


def _nothing_found(detectable: float, rollouts: int) -> str:
    if not detectable <= 1:
        return (
            f"Nothing is significant. Only {rollouts:,} rollouts could be compared, "
            "which is too few to show even the largest effect."
        )
    return (
        f"Nothing is significant. These {rollouts:,} rollouts would probably have shown an idea that half "
        f"of them say and that shifts the outcome by {100 * detectable:.0f} points; "
        "not a smaller or rarer one."
    )
