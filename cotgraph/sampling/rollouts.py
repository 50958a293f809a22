"""Sampling rollouts into a file. A second run makes only the missing ones."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from cotgraph.data.cache import digest
from cotgraph.data.records import Scalar
from cotgraph.errors import ModelError
from cotgraph.interface import option
from cotgraph.llm import providers
from cotgraph.llm.caller import Caller
from cotgraph.llm.client import only_reply
from cotgraph.llm.endpoint import DryRun, Endpoint
from cotgraph.progress import note, stage
from cotgraph.sampling.files import OutputFile, Row, open_output
from cotgraph.sampling.prompts import REPLY_FIELDS
from cotgraph.sampling.settings import (
    RECORDED,
    USELESS_IN_A_ROW,
    GreedyWatch,
    Sampling,
    warn_if_greedy,
)


@dataclass(frozen=True)
class _Draw:
    id: str
    model: str
    fields: Mapping[str, Scalar]
    seed: int


def sample_rollouts(
    prompts: Sequence[Mapping[str, Scalar]],
    models: Sequence[str],
    n: int,
    out: Path,
    sampling: Sampling,
    endpoint: Endpoint,
    *,
    allow_response: bool,
    probe: bool,
) -> list[Row]:
    """See that `out` holds `n` rollouts of each prompt and model, and count what it holds."""
    caller = Caller(endpoint)
    for model in models:
        providers.require_honoured(caller.address, model, sampling.request(caller.address.host))
    settings = sampling.recorded(caller.address.host)
    draws = [
        _draw(number, model, fields, sampling, settings)
        for number in range(n)  # Outermost, so that a stopped run leaves groups of equal size.
        for fields in prompts
        for model in models
    ]
    with open_output(out, "id") as file:
        present = _present(file, draws, settings)
        missing = [draw for draw in draws if draw.id not in present]
        if endpoint.dry_run:
            raise _estimate(missing, len(draws), sampling)
        file.prepare()
        watch = _Watch(
            {draw.model for draw in missing}, allow_response, probe, GreedyWatch(sampling)
        )
        for row in file.rows():
            watch.see(row)
        # A model's first reply is bought alone, as it shows whether the rest are worth buying.
        firsts: dict[str, _Draw] = {}
        for draw in missing:
            if watch.is_new(draw.model):
                firsts.setdefault(draw.model, draw)
        rest = [draw for draw in missing if firsts.get(draw.model) is not draw]
        fetch = partial(_fetch, caller, sampling=sampling)

        def save(draw: _Draw, reply: Row) -> None:
            row = {"id": draw.id, "model": draw.model, **draw.fields, **reply, **settings}
            file.append(row)
            watch.see(row)
            advance(1)

        with stage("Sampling", len(missing)) as advance:
            if firsts and (error := watch.error()):
                raise error
            for draw, reply in caller.run(list(firsts.values()), fetch, later=len(rest)):
                save(draw, reply)
            if rest and (error := watch.error()):
                raise error
            for draw, reply in caller.run(rest, fetch, done=len(firsts)):
                save(draw, reply)
                if error := watch.error():
                    caller.stop(error)
        note(f"Sampled {len(missing):,} rollouts into {out}; {len(present):,} were there before.")
        return _counts(file, sampling)


def _draw(
    number: int,
    model: str,
    fields: Mapping[str, Scalar],
    sampling: Sampling,
    settings: Mapping[str, Scalar],
) -> _Draw:
    # Files made with other settings get other ids and seeds, so they can be ingested together.
    series = (model, fields["prompt"], settings)
    rollout_id = f"{digest(*series).hex()[:10]}-{number:04}"
    return _Draw(rollout_id, model, fields, sampling.seed_of(number, *series))


@dataclass
class _Watch:
    """Whether the replies of the models that are still to be sampled are of any use."""

    models: set[str]
    allow_response: bool
    probe: bool
    greedy: GreedyWatch
    rows: dict[str, list[tuple[bool, bool]]] = field(default_factory=lambda: defaultdict(list))

    def see(self, row: Row) -> None:
        self.rows[row["model"]].append((bool(row.get("reasoning")), not row.get("truncated")))
        if row["model"] in self.models:
            text = (row.get("reasoning") or "") + (row.get("response") or "")
            self.greedy.see((row["model"], row["prompt"]), text)

    def is_new(self, model: str) -> bool:
        return not (self.allow_response or self.rows[model])

    def error(self) -> ModelError | None:
        for model in sorted(self.models):
            rows = self.rows[model]
            if rows and not self.allow_response and not any(reasons for reasons, _ in rows):
                return ModelError(
                    f"{model} returns no reasoning, so sampling has stopped. Turn its reasoning on with "
                    f"{option('extra')}, or if the response is what you want, "
                    f"add {option('allow_response', True)}."
                )
            if self.probe and len(rows) >= USELESS_IN_A_ROW and not any(whole for _, whole in rows):
                return ModelError(
                    f"All {len(rows)} replies of {model} were cut off, so sampling has stopped. Raise "
                    f"{option('max_tokens')} in a new file, or go on with {option('probe', False)}."
                )
        return self.greedy.error() if self.probe else None


def _present(file: OutputFile, draws: Sequence[_Draw], settings: Mapping[str, Scalar]) -> set[str]:
    """The ids in the file, once it is clear that this run may add to it."""
    models = {draw.model for draw in draws}
    fields = {draw.fields["prompt"]: draw.fields for draw in draws}
    present = set()
    for row in file.rows():
        if not {"id", "model", "prompt", "seed", "base_seed"} <= row.keys():
            raise file.refusal("was not made by sample. Move it away")
        if row["model"] in models:
            found = {name: row[name] for name in RECORDED if name in row}
            file.require_same(found, settings)
        if row["prompt"] in fields:
            found = {name: row[name] for name in sorted(row.keys() - REPLY_FIELDS - {*RECORDED})}
            file.require_same(found, fields[row["prompt"]])
        present.add(row["id"])
    return present


def _estimate(missing: Sequence[_Draw], total: int, sampling: Sampling) -> DryRun:
    return DryRun(
        "Sampling",
        calls=len(missing),
        kept=total - len(missing),
        characters=sum(len(str(draw.fields["prompt"])) for draw in missing),
        most_output=sampling.max_tokens and sampling.max_tokens * len(missing),
    )


def _fetch(caller: Caller, draw: _Draw, sampling: Sampling) -> Row:
    body = {
        "model": draw.model,
        "messages": [{"role": "user", "content": draw.fields["prompt"]}],
        **sampling.request(caller.address.host),
    }
    reply, seeded = caller.post_seeded("/chat/completions", body, draw.seed, _reply_fields)
    return {**reply, "seed": draw.seed if seeded else None}


def _reply_fields(body: dict[str, Any]) -> Row:
    reply = only_reply(body)
    # Where the response stands in for the reasoning, the file holds it once.
    apart = reply.properties.get("reasoning_kind") != "response"
    texts = {"reasoning": reply.reasoning} if apart else {}
    return {**texts, "response": reply.response, "truncated": reply.truncated, **reply.properties}


def _counts(file: OutputFile, sampling: Sampling) -> list[Row]:
    groups = defaultdict(list)
    for row in file.rows():
        text = digest(row.get("reasoning"), row.get("response"))
        facts = text, bool(row.get("truncated")), row.get("completion_tokens")
        groups[row["model"], row["prompt"]].append(facts)
    counts = []
    for (model, prompt), group in sorted(groups.items()):
        texts, cut, tokens = zip(*group, strict=True)
        counts.append(
            {
                "model": model,
                "prompt": prompt,
                "rollouts": len(texts),
                "distinct": len(set(texts)),
                "truncated": sum(cut),
                "completion_tokens": None if None in tokens else sum(tokens),
            }
        )
    warn_if_greedy([(row["rollouts"], row["distinct"]) for row in counts], sampling)
    return counts
