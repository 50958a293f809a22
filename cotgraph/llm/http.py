"""One request to one address, and the ways it can fail. Only this module sends a key."""

import json
import re
import time
import weakref
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any

import httpx2

from cotgraph.errors import ModelError
from cotgraph.interface import option
from cotgraph.llm.keys import OPENAI_HOST, OPENAI_VARIABLE, Address

_PLAIN_HEADERS = {"accept", "accept-encoding", "content-length", "content-type", "host"}
_SHORTEST_SECRET = 16
_CONNECT_SECONDS = 15.0


class CallFailed(ModelError):
    """One call failed, and others may still work. Any other error ends the whole run."""


class Transient(CallFailed):
    """The same request may work later, though not within `pause` seconds."""

    def __init__(self, message: str, pause: float = 0.0) -> None:
        super().__init__(message)
        self.pause = pause


class Rejected(CallFailed):
    """The server does not take this request."""


class Moderated(CallFailed):
    """The provider will not process this text, though it takes others."""


class HttpClient:
    """Posts JSON, and gives back either a body that reports no error or a `ModelError`."""

    def __init__(self, address: Address, timeout: float) -> None:
        import openai  # It takes a second, which a dry or fully cached run need not wait.

        self._address = address
        self._timeout = timeout
        self._key = address.key()
        hooks: dict[str, list[Any]] = {"request": [partial(_sign, address, self._key)]}
        self._client = openai.OpenAI(
            base_url=address.url,
            api_key="none",  # Else the package reads OPENAI_API_KEY, whatever the address.
            max_retries=0,
            timeout=httpx2.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            http_client=openai.DefaultHttpxClient(follow_redirects=False, event_hooks=hooks),
        )
        weakref.finalize(self, self._client.close)

    def post(self, path: str, body: dict[str, Any]) -> dict[str, Any]:
        import openai

        url = self._address.url
        try:
            response = self._client.post(path, body=body, cast_to=httpx2.Response)
        except openai.APIStatusError as error:
            response = error.response
        except openai.APITimeoutError:
            late = f"{url} gave no reply within {self._timeout:g} s. Raise {option('timeout')}."
            raise Transient(late) from None
        except openai.APIConnectionError as error:
            cause = self._redacted(str(error.__cause__ or error))
            raise Transient(f"{url} cannot be reached ({cause}). Is the server up?") from None
        if not response.is_success:
            said = self._redacted(response.text)
            raise _error_for(self._address, response.status_code, said, response.headers)
        return self._body(response.text, response.headers)

    def _body(self, text: str, headers: Mapping[str, str]) -> dict[str, Any]:
        # A local server's stand-in key can be a plain word, which a rollout may well contain.
        secret = len(self._key or "") >= _SHORTEST_SECRET
        try:
            body = json.loads(self._redacted(text) if secret else text)
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict):
            raise Transient(f"{self._address.url} sent no JSON object. Check the address.")
        if error := _error_inside(body):
            code = str(error.get("code")) if isinstance(error, dict) else ""
            status = int(code) if code.isdecimal() else 200
            raise _error_for(self._address, status, self._redacted(json.dumps(error)), headers)
        return body

    def _redacted(self, text: str) -> str:
        if self._key is None:
            return text
        return text.replace(self._key, "[key]").replace(self._key.replace("/", r"\/"), "[key]")


def _sign(address: Address, key: str | None, request: httpx2.Request) -> None:
    """Set the headers last, after the openai package has added what it found in OPENAI_*."""
    if (address.host, address.variable) != (OPENAI_HOST, OPENAI_VARIABLE):
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        request.headers["user-agent"] = "cotgraph"
    if key:
        request.headers["authorization"] = f"Bearer {key}"


def _error_inside(body: dict[str, Any]) -> object:
    choices = body.get("choices")
    places = [body, *(choices if isinstance(choices, list) else [])]
    return next((at["error"] for at in places if isinstance(at, dict) and at.get("error")), None)


def _error_for(address: Address, status: int, said: str, headers: Mapping[str, str]) -> ModelError:
    """The error for an HTTP status, or for a like code inside a reply."""
    answer = f"{address.url} answered {status}: {' '.join(said.split())[:400]}"
    if status == 403 and re.search(r"moderat|flagged", said, re.IGNORECASE):
        return Moderated(f"{address.url} flagged the text of one request, and refused that.")
    if status in (401, 403):
        # Servers quote parts of a wrong key, so their words are left out.
        if address.variable is None:
            return ModelError(
                f"{address.url} wants a key ({status}), and none was sent. "
                f"Name the variable that holds it with {option('api_key_env')}."
            )
        return ModelError(
            f"{address.url} refused the key in {address.variable} ({status}). "
            f"Check that key and what it may use, or name another with {option('api_key_env')}."
        )
    if 300 <= status < 400:
        return ModelError(f"{address.url} redirects ({status}). Give the server's final address.")
    if status == 402 or "insufficient_quota" in said:
        return ModelError(f"{answer}\nAdd credit, then run this again.")
    if status in (404, 405):
        return ModelError(f"{answer}\nCheck the model's name, and the address (most end in /v1).")
    if 400 <= status < 500 and status not in (408, 409, 425, 429):
        return Rejected(answer)
    return Transient(answer, _retry_seconds(headers.get("retry-after", "0")))


def _retry_seconds(retry_after: str) -> float:
    try:
        return max(0.0, float(retry_after))
    except ValueError:
        try:
            return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
        except ValueError:
            return 0.0
