"""Analysis calls: prompts in, validated answers out, and each one paid for once."""

import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from cotgraph.data.cache import Cache, digest
from cotgraph.llm.caller import Caller
from cotgraph.llm.endpoint import DryRun, Endpoint
from cotgraph.llm.http import CallFailed, Moderated, Rejected, Transient
from cotgraph.llm.replies import FailedCall, Reply, parse_replies
from cotgraph.progress import stage

Answer = TypeVar("Answer", bound=BaseModel)

REPAIRS = 2
"""How often an answer that cannot be used goes back to the model, with what is wrong with it."""

_SERVER_GAVE_UP = ("abort", "insufficient_system_resource")


class ChatClient:
    """One model at one endpoint. The endpoint's `max_calls` counts all of this client's calls."""

    def __init__(self, model: str, endpoint: Endpoint | None = None) -> None:
        self.model = model
        self.endpoint = endpoint or Endpoint()
        self._caller = Caller(self.endpoint)
        self._cache = Cache("replies", self._caller.address.url, model)
        self._takes_schema = True

    def ask_many(
        self,
        prompts: Sequence[str],
        schema: type[Answer],
        *,
        title: str,
        repeat: int | Sequence[int] = 0,
        check: Callable[[int, Answer], object] | None = None,
        if_moderated: Answer | None = None,
    ) -> list[Answer]:
        """An answer for each prompt, in order, or an error once all that arrived are cached.

        With `if_moderated`, that is the answer to a prompt that the provider flags.

        Another `repeat` (one for all prompts, or one for each) is another draw. `check` gets a
        prompt's position and its answer, and raises `ValueError` with the reason to refuse it.
        """
        repeats = [repeat] * len(prompts) if isinstance(repeat, int) else repeat
        shape = schema.model_json_schema()
        keys = [digest(prompt, shape, draw) for prompt, draw in zip(prompts, repeats, strict=True)]
        position = {key: at for at, key in enumerate(keys)}

        def accept(key: bytes, text: str) -> Answer:
            answer = schema.model_validate_json(text)
            if check:
                check(position[key], answer)
            return answer

        def ask(key: bytes) -> tuple[str | None, Answer]:
            prompt = _with_schema(prompts[position[key]], shape)
            try:
                return self._ask(prompt, shape, lambda text: accept(key, text))
            except Moderated:
                if if_moderated is None:
                    raise
                return None, if_moderated

        answers = self._cached(list(position), accept)
        missing = [key for key in position if key not in answers]
        if self.endpoint.dry_run:
            size = sum(len(_with_schema(prompts[position[key]], shape)) for key in missing)
            raise DryRun(title, calls=len(missing), kept=len(answers), characters=size)
        with stage(title, len(missing)) as advance:
            for key, (text, answer) in self._caller.run(missing, ask):
                if text is not None:
                    self._cache.put(key, text.encode())
                answers[key] = answer
                advance(1)
        return [answers[key] for key in keys]

    def _cached(
        self, keys: list[bytes], accept: Callable[[bytes, str], Answer]
    ) -> dict[bytes, Answer]:
        answers = {}
        for key, value in zip(keys, self._cache.get_many(keys), strict=True):
            try:
                if value is not None:
                    answers[key] = accept(key, value.decode())
            except ValueError:
                continue  # It was cached under a laxer check.
        return answers

    def _ask(
        self, prompt: str, shape: dict[str, Any], accept: Callable[[str], Answer]
    ) -> tuple[str, Answer]:
        content = prompt
        for _ in range(1 + min(REPAIRS, self.endpoint.retries)):
            try:
                text = _last_object(self._send(content, shape))
                return text, accept(text)
            except ValueError as error:
                reason = _reason(error)
                content = f"{prompt}\n\nAn earlier reply could not be used: {reason}"
        raise CallFailed(f"The reply of {self.model} cannot be used: {reason}. Try another model.")

    def _send(self, content: str, shape: dict[str, Any]) -> Reply:
        body = {"model": self.model, "messages": [{"role": "user", "content": content}]}
        if self._takes_schema:
            wanted = {"type": "json_schema", "json_schema": {"name": "answer", "schema": shape}}
            try:
                return self._post({**body, "response_format": wanted})
            except Rejected:
                pass
        reply = self._post(body)
        self._takes_schema = False  # Only now is it known that the schema was the obstacle.
        return reply

    def _post(self, body: dict[str, Any]) -> Reply:
        return self._caller.post("/chat/completions", body, only_reply)


def only_reply(body: dict[str, Any]) -> Reply:
    """The one reply in a body. A failed or empty one is `Transient`, unless it was cut off."""
    reply = parse_replies(body)[0]
    if isinstance(reply, FailedCall):
        raise Transient(f"The server sent no reply: {reply.message}")
    if reply.properties.get("finish_reason") in _SERVER_GAVE_UP:
        raise Transient("The server broke off a reply.")
    if not (reply.reasoning.strip() or reply.response.strip() or reply.truncated):
        raise Transient("The server sent an empty reply.")
    return reply


def _with_schema(prompt: str, shape: dict[str, Any]) -> str:
    # Some servers take a schema and ignore it, so the prompt always states it too.
    return f"{prompt}\n\nReply with one JSON object that fits this schema:\n{json.dumps(shape)}"


def _last_object(reply: Reply) -> str:
    """The last whole JSON object in the response. A draft in the reasoning does not count."""
    if reply.truncated:
        raise ValueError("it was cut off")
    text = reply.response
    found = None
    at = 0
    while (at := text.find("{", at)) >= 0:
        try:
            end = json.JSONDecoder().raw_decode(text, at)[1]
            found = text[at:end]
            at = end
        except (ValueError, RecursionError):
            at += 1
    if found is None:
        raise ValueError("it holds no JSON object")
    return found


def _reason(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    return "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
