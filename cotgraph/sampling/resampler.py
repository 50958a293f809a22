"""Continuing prefixes many times. A second run makes only the missing continuations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cotgraph.llm.caller import Caller
from cotgraph.llm.endpoint import DryRun
from cotgraph.progress import note, stage
from cotgraph.sampling.continuations import Continuation, ContinuationRequest, Continuer
from cotgraph.sampling.files import Row, open_output
from cotgraph.sampling.grading import Grading
from cotgraph.sampling.prefixes import Prefix
from cotgraph.sampling.resample_file import ResampleFile
from cotgraph.sampling.settings import Sampling, warn_if_greedy


@dataclass(frozen=True)
class _Draw:
    prefix: Prefix
    request: ContinuationRequest
    sampling: Sampling
    seed: int


@dataclass(frozen=True, kw_only=True)
class Resampler:
    """One model at one server, and how its continuations are sampled and graded."""

    model: str
    caller: Caller
    continuer: Continuer
    sampling: Sampling
    grading: Grading
    probe: bool = True

    def run(
        self, prefixes: Sequence[Prefix], n: int, out: Path, choice: Mapping[str, object]
    ) -> list[Row]:
        """See that `out` holds `n` outcomes of each prefix, and count them.

        `choice` says how the prefixes were chosen, and is recorded with the settings.
        """
        settings = {**self._settings(), **choice}
        with open_output(out, "prefix") as output:
            file = ResampleFile(output, prefixes, settings, self.grading.recorded())
            missing = [draw for prefix in prefixes for draw in self._missing(prefix, n, file)]
            if self.caller.endpoint.dry_run:
                raise self._estimate(missing, n * len(prefixes))
            output.prepare()
            if changed := file.regrade(self._grade):
                note(f"{changed:,} outcomes in {out} changed on being graded again.")
            self._continue(missing, file)
            file.compact()
        note(f"Added {len(missing):,} continuations of {len(prefixes):,} prefixes to {out}.")
        counts = [_counts(prefix, list(file.outcomes(prefix).values())) for prefix in prefixes]
        warn_if_greedy([(row["resamples"], row["distinct"]) for row in counts], self.sampling)
        return counts

    def _settings(self) -> Row:
        return {
            "model": self.model,
            "via": self.continuer.via,
            "template": self.continuer.template_name,
            **self.sampling.recorded(self.continuer.host),
        }

    def _request(self, prefix: Prefix) -> ContinuationRequest:
        return self.continuer.request(prefix.rollout.prompt or "", prefix.text, prefix.in_thinking)

    def _grade(self, prefix: Prefix, outcome: Row) -> Row:
        whole = self._request(prefix).whole(outcome["text"])
        return self.grading.outcome(whole, bool(outcome.get("truncated")))

    def _missing(self, prefix: Prefix, n: int, file: ResampleFile) -> list[_Draw]:
        request = self._request(prefix)
        sampling = self.sampling
        if sampling.max_tokens and (template := self.continuer.template):
            # With a limit of its own, a continuation could finish where its rollout was cut off.
            left = sampling.max_tokens - template.count(prefix.text)
            sampling = replace(sampling, max_tokens=max(left, 1))
        seeds = (sampling.seed_of(number, *prefix.key) for number in range(n))
        present = file.outcomes(prefix)
        return [_Draw(prefix, request, sampling, seed) for seed in seeds if seed not in present]

    def _estimate(self, missing: Sequence[_Draw], total: int) -> DryRun:
        limits = sum(draw.sampling.max_tokens or 0 for draw in missing)
        probes = bool(missing and self.probe)
        return DryRun(
            "Resampling, with one probe" if probes else "Resampling",
            calls=len(missing) + probes,
            kept=total - len(missing),
            characters=sum(len(d.prefix.rollout.prompt or "") + d.prefix.end for d in missing),
            most_output=limits if self.sampling.max_tokens else None,
        )

    def _continue(self, missing: Sequence[_Draw], file: ResampleFile) -> None:
        if missing and self.probe:
            thinks = any(draw.request.opener for draw in missing)
            self.continuer.probe(self.caller, self._fields(self.sampling), thinks)
        with stage("Resampling", len(missing)) as advance:
            for draw, added in self.caller.run(missing, self._fetch):
                outcome = self.grading.outcome(draw.request.whole(added.text), added.truncated)
                file.add(draw.prefix, {**outcome, "seed": draw.seed, "text": added.text})
                advance(1)

    def _fetch(self, draw: _Draw) -> Continuation:
        body = {**self._fields(draw.sampling), **draw.request.body, "seed": draw.seed}
        return self.caller.post(draw.request.path, body, draw.request.read)

    def _fields(self, sampling: Sampling) -> Row:
        return {"model": self.model, **sampling.request(self.continuer.host)}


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
