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
from cotgraph.sampling.settings import SEEDS, USELESS_IN_A_ROW, Sampling, warn_if_greedy

_FEWEST_TOKENS = 512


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
        self.model, self.sampling, self.grading, self.probe = (
            model.model,
            sampling,
            grading,
            model.probe,
        )
        self.caller = Caller(model.endpoint or Endpoint())
        address = self.caller.address
        providers.require_honoured(address, self.model, sampling.request(address.host))
        self.continuer: Continuer = choose_continuer(
            address, self.model, model.via, model.template, sampling.extra or {}
        )
        # vLLM and SGLang end a raw completion after 16 tokens, unless they are given a limit.
        longest = max(len(rollout.reasoning) + len(rollout.response) for rollout in rollouts)
        self._usual_limit = max(longest // 2, _FEWEST_TOKENS) if self.continuer.template else None
        self._probed = not self.probe
        self.budget_binds = False
        self.file_is_ours = False
        """The file was found to be of this run, and may have been added to."""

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
        settings = {
            "model": self.model,
            "via": self.continuer.via,
            "template": self.continuer.template_name,
        }
        settings |= {**self.sampling.recorded(self.continuer.host), **choice}  # type: ignore[dict-item]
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
        found = [
            (number, Draw(prefix, seed, fresh))
            for prefix, count in wanted
            for first, present in [
                (self.sampling.seed_of(0, *prefix.key, *["fresh"] * fresh), file.outcomes(prefix))
            ]
            for number in range(count)
            if (seed := (first + number) % SEEDS) not in present
        ]
        return [draw for _, draw in sorted(found, key=lambda each: each[0])]

    def keep_within(self, budget: int, file: ResampleFile) -> int:
        """Let the calls in the file and all further ones be at most `budget`. Gives those for draws."""
        self._probed |= len(file) > 0
        endpoint, draws = self.caller.endpoint, budget - self.probe
        left = max(draws - len(file), 0) + (not self._probed)
        self.budget_binds = endpoint.max_calls is None or left <= endpoint.max_calls
        self.caller.endpoint = replace(endpoint, max_calls=left) if self.budget_binds else endpoint
        return draws

    def buy(self, draws: Sequence[Draw], file: ResampleFile, advance: Advance) -> None:
        """Fetch continuations, and save each as it arrives."""
        requests = {
            prefix.key: self._request(prefix)
            for prefix in {d.prefix.key: d.prefix for d in draws}.values()
        }
        limits = {
            d.prefix.key: self._fields(d.prefix) for d in {d.prefix.key: d for d in draws}.values()
        }
        if draws and not self._probed:
            thinks = any(request.opener for request in requests.values())
            self.continuer.probe(self.caller, self._fields(draws[0].prefix), thinks)
            self._probed = True

        def fetch(draw: Draw) -> tuple[Continuation, bool]:
            request = requests[draw.prefix.key]
            body = {**limits[draw.prefix.key], **request.body}
            return self.caller.post_seeded(request.path, body, draw.seed, request.read)

        useful, useless = not self.probe or file.any_answered(), 0
        for draw, (added, seeded) in self.caller.run(draws, fetch):
            outcome = self.grading.outcome(
                requests[draw.prefix.key].whole(added.text), added.truncated
            )
            marks = {"fresh": True} if draw.fresh else {}
            marks |= {} if seeded else {"seed_sent": False}
            file.add(draw.prefix, {**outcome, "seed": draw.seed, **marks, "text": added.text})
            advance(1)
            useful, useless = useful or outcome["answer"] is not None, useless + 1
            if not useful and useless == USELESS_IN_A_ROW:
                self.caller.stop(_all_useless(added.truncated))

    def estimate(self, draws: Sequence[Draw], kept: int) -> DryRun:
        limits = {
            key: self._limit(prefix)
            for key, prefix in {d.prefix.key: d.prefix for d in draws}.items()
        }
        probes = bool(draws) and not self._probed
        return DryRun(
            "Resampling, with one probe" if probes else "Resampling",
            calls=len(draws) + probes,
            kept=kept,
            characters=sum(len(d.prefix.rollout.prompt or "") + d.prefix.end for d in draws),
            most_output=sum(limits[d.prefix.key] or 0 for d in draws)
            if all(limits.values())
            else None,
        )

    def _request(self, prefix: Prefix) -> ContinuationRequest:
        return self.continuer.request(prefix.rollout.prompt or "", prefix.text, prefix.in_thinking)

    def _grade(self, prefix: Prefix, outcome: Row) -> Row:
        whole = self._request(prefix).whole(outcome["text"])
        return self.grading.outcome(whole, bool(outcome.get("truncated")))

    def _limit(self, prefix: Prefix) -> int | None:
        if self.sampling.max_tokens and (template := self.continuer.template):
            # With a limit of its own, a continuation could finish where its rollout was cut off.
            return max(self.sampling.max_tokens - template.count(prefix.text), 1)
        return self.sampling.max_tokens or self._usual_limit

    def _fields(self, prefix: Prefix) -> Row:
        sampling = replace(self.sampling, max_tokens=self._limit(prefix))
        return {"model": self.model, **sampling.request(self.continuer.host)}


def _all_useless(truncated: bool) -> ModelError:
    mend = (
        f"Raise {option('max_tokens')} in a new file"
        if truncated
        else f"Check the {option('grader')} and the {option('template')}"
    )
    return ModelError(
        f"None of the first {USELESS_IN_A_ROW} continuations has an "
        f"answer{', as they were cut off' * truncated}, "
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
