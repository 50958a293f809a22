"""Continuing prefixes many times. A second run makes only the missing continuations."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from cotgraph.data.records import Rollout
from cotgraph.errors import ModelError
from cotgraph.interface import option
from cotgraph.llm import providers
from cotgraph.llm.caller import Caller
from cotgraph.llm.endpoint import DryRun, Endpoint
from cotgraph.llm.http import Rejected
from cotgraph.progress import Advance, note, stage
from cotgraph.sampling.continuations import (
    Continuation,
    ContinuationRequest,
    Continuer,
    Via,
    choose_continuer,
)
from cotgraph.sampling.files import Row, open_output
from cotgraph.sampling.grading import Grading
from cotgraph.sampling.prefixes import Prefix
from cotgraph.sampling.resample_file import ResampleFile
from cotgraph.sampling.settings import (
    SEEDS,
    USELESS_IN_A_ROW,
    GreedyWatch,
    Sampling,
    warn_if_greedy,
)
from cotgraph.sampling.token_limits import TokenLimits


@dataclass(frozen=True)
class Draw:
    prefix: Prefix
    seed: int
    fresh: bool = False
    """It measures a place that other draws have chosen."""


@dataclass(frozen=True, kw_only=True)
class ResampleOptions:
    """Which model continues, and how."""

    model: str
    any_model: bool = False
    via: Via = "auto"
    template: str | None = None
    probe: bool = True
    sampling: Sampling | None = None
    endpoint: Endpoint | None = None


class Resampler:
    """One model at one server, and how its continuations of some rollouts are sampled and graded."""

    def __init__(
        self,
        model: ResampleOptions,
        sampling: Sampling,
        grading: Grading,
        rollouts: Sequence[Rollout],
    ) -> None:
        self.model = model.model
        self.sampling = sampling
        self.grading = grading
        self.probe = model.probe
        self.caller = Caller(model.endpoint or Endpoint())
        address = self.caller.address
        providers.require_honoured(address, self.model, sampling.request(address.host))
        self.continuer: Continuer = choose_continuer(
            address, self.model, model.via, model.template, sampling.extra or {}
        )
        self._limits = TokenLimits(sampling.max_tokens, self.continuer, rollouts)
        self._greedy = GreedyWatch(sampling)
        self._thinks = _mode_of(rollouts)
        if self._thinks:
            self.continuer.require_reasoning()
        self._probed = not self.probe
        self.budget_binds = False
        self.file_is_ours = False
        """The file was found to be of this run, and may have been added to."""

    @property
    def settings(self) -> Row:
        """How the continuations are sampled, as the file records it."""
        settings: Row = {
            "model": self.model,
            "via": self.continuer.via,
            "template": self.continuer.template_name,
        }
        # A file that was begun in the template's default mode must not grow in another.
        if self.continuer.switches(self._thinks):
            settings["thinking"] = self._thinks
        return settings | self.sampling.recorded(self.continuer.host)

    def run(
        self, prefixes: Sequence[Prefix], n: int, out: Path, choice: Mapping[str, object]
    ) -> list[Row]:
        """See that `out` holds `n` outcomes of each prefix, and count them."""
        with self.opened(prefixes, out, choice) as file:
            missing = self.missing(file, [(prefix, n) for prefix in prefixes])
            if self.caller.endpoint.dry_run:
                raise self.estimate(missing, n * len(prefixes) - len(missing))
            with stage("Resampling", len(missing)) as advance:
                self.buy(missing, file, advance)
        note(f"Added {len(missing):,} continuations of {len(prefixes):,} prefixes to {out}.")
        counts = [_counts(prefix, list(file.outcomes(prefix).values())) for prefix in prefixes]
        warn_if_greedy([(row["resamples"], row["distinct"]) for row in counts], self.sampling)
        return counts

    @contextmanager
    def opened(
        self, prefixes: Sequence[Prefix], out: Path, choice: Mapping[str, object]
    ) -> Iterator[ResampleFile]:
        """The file, for any of `prefixes`. `choice` says how those were chosen, and is recorded."""
        settings = {**self.settings, **choice}
        with open_output(out, "prefix") as output:
            file = ResampleFile(output, prefixes, settings, self.grading.recorded())
            if not self.caller.endpoint.dry_run:
                output.prepare()
                self.file_is_ours = True
                if changed := file.regrade(self._grade):
                    note(f"{changed:,} outcomes in {out} changed on being graded again.")
            yield file
            file.compact()

    def missing(
        self, file: ResampleFile, wanted: Sequence[tuple[Prefix, int]], *, fresh: bool = False
    ) -> list[Draw]:
        """The draws that give each prefix its number of outcomes. The prefixes take turns."""
        found = []
        for prefix, count in wanted:
            series = (*prefix.row_key, "fresh") if fresh else prefix.row_key
            first = self.sampling.seed_of(0, *series)
            for number in range(count):
                seed = (first + number) % SEEDS
                if seed not in file.outcomes(prefix):
                    found.append((number, Draw(prefix, seed, fresh)))
        return [draw for _, draw in sorted(found, key=lambda each: each[0])]

    def keep_within(self, budget: int, file: ResampleFile) -> int:
        """Let the calls in the file and all further ones be at most `budget`. Gives those for draws."""
        self._probed |= len(file) > 0
        endpoint = self.caller.endpoint
        draws = budget - 1 if self.probe else budget
        left = max(draws - len(file), 0)
        if not self._probed:
            left += 1
        self.budget_binds = endpoint.max_calls is None or left <= endpoint.max_calls
        self.caller.endpoint = replace(endpoint, max_calls=left) if self.budget_binds else endpoint
        return draws

    def buy(self, draws: Sequence[Draw], file: ResampleFile, advance: Advance) -> None:
        """Fetch continuations, and save each as it arrives."""
        prefixes = {draw.prefix.key: draw.prefix for draw in draws}
        requests = {key: self._request(prefix) for key, prefix in prefixes.items()}
        if draws and not self._probed:
            self.continuer.probe(self.caller, self._fields(None), self._thinks)
            self._probed = True

        def fetch(draw: Draw) -> tuple[Continuation, bool]:
            request = requests[draw.prefix.key]
            try:
                return self._fetch(draw, request)
            except Rejected as refusal:
                if not self._limits.learn_context(refusal):
                    raise
            return self._fetch(draw, request)

        any_answered = not self.probe or file.any_answered()
        for count, (draw, (added, seeded)) in enumerate(self.caller.run(draws, fetch), start=1):
            whole = requests[draw.prefix.key].whole(added.text)
            outcome = {**self.grading.outcome(whole, added.truncated), "seed": draw.seed}
            if draw.fresh:
                outcome["fresh"] = True
            if not seeded:
                outcome["seed_sent"] = False
            file.add(draw.prefix, {**outcome, "text": added.text})
            advance(1)
            any_answered = any_answered or outcome["answer"] is not None
            if not any_answered and count == USELESS_IN_A_ROW:
                self.caller.stop(_all_useless(added.truncated))
            self._greedy.see(draw.prefix.key, added.text)
            if self.probe and (error := self._greedy.error()):
                self.caller.stop(error)

    def estimate(self, draws: Sequence[Draw], kept: int) -> DryRun:
        prefixes = {draw.prefix.key: draw.prefix for draw in draws}
        limits = {key: self._limits.wanted(prefix) for key, prefix in prefixes.items()}
        most_output = None
        if all(limits.values()):
            most_output = sum(limits[draw.prefix.key] or 0 for draw in draws)
        probes = 1 if draws and not self._probed else 0
        return DryRun(
            "Resampling, with one probe" if probes else "Resampling",
            calls=len(draws) + probes,
            kept=kept,
            characters=sum(len(d.prefix.rollout.prompt or "") + d.prefix.end for d in draws),
            most_output=most_output,
        )

    def _fetch(self, draw: Draw, request: ContinuationRequest) -> tuple[Continuation, bool]:
        def count_prompt() -> int:
            body = {**self._fields(1), **request.body}
            return self.caller.post(request.path, body, providers.prompt_tokens)

        limit = self._limits.fitted(draw.prefix, request, count_prompt)
        body = {**self._fields(limit), **request.body}
        return self.caller.post_seeded(request.path, body, draw.seed, request.read)

    def _request(self, prefix: Prefix) -> ContinuationRequest:
        rollout = prefix.rollout
        thinks = _mode_of([rollout])
        if thinks is None and self._thinks is False:
            thinks = False
        return self.continuer.request(rollout.prompt or "", prefix.text, thinks)

    def _grade(self, prefix: Prefix, outcome: Row) -> Row:
        whole = self._request(prefix).whole(outcome["text"])
        return self.grading.outcome(whole, bool(outcome.get("truncated")))

    def _fields(self, max_tokens: int | None) -> Row:
        sampling = replace(self.sampling, max_tokens=max_tokens)
        return {"model": self.model, **sampling.request(self.continuer.host)}


def _mode_of(rollouts: Sequence[Rollout]) -> bool | None:
    """Whether the model was thinking. None if that cannot be told.

    A reply that was cut off may lack tags only because the template had opened its reasoning.
    """
    if any(Prefix(rollout, 0).in_thinking for rollout in rollouts):
        return True
    return None if all(rollout.truncated for rollout in rollouts) else False


def _all_useless(truncated: bool) -> ModelError:
    if truncated:
        cause = ", as they were cut off"
        mend = f"Raise {option('max_tokens')} in a new file"
    else:
        cause = ""
        mend = f"Check the {option('grader')} and the {option('template')}"
    return ModelError(
        f"None of the first {USELESS_IN_A_ROW} continuations has an answer{cause}, "
        f"so resampling has stopped. {mend}, or go on with {option('probe', False)}."
    )


def _counts(prefix: Prefix, outcomes: Sequence[Row]) -> Row:
    graded = [outcome["correct"] for outcome in outcomes if outcome["correct"] is not None]
    return {
        "rollout": prefix.rollout.id,
        "end": prefix.end,
        "resamples": len(outcomes),
        "distinct": len({outcome["text"] for outcome in outcomes}),
        "p_correct": sum(graded) / len(graded) if graded else None,
        "unanswered": sum(outcome["answer"] is None for outcome in outcomes),
        "truncated": sum(outcome["truncated"] for outcome in outcomes),
    }
