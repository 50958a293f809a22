"""One request to one address. This is the only module that sends a key."""

import json
import weakref
from collections.abc import Mapping
from typing import Any, TypeAlias

import httpx2
import openai

from cotgraph.llm.errors import Transient, fault
from cotgraph.llm.keys import OPENAI_HOST, OPENAI_VARIABLE, Address

Json: TypeAlias = dict[str, Any]

_PLAIN_HEADERS = {"accept", "accept-encoding", "content-length", "content-type", "host"}
_SHORTEST_SECRET = 16
_CONNECT_SECONDS = 15.0


class Wire:
    """Posts JSON, and gives back either a body that reports no error or a `ModelError`."""

    def __init__(self, address: Address, timeout: float) -> None:
        self._address = address
        self._timeout = timeout
        self._key = address.key()
        self._client = openai.OpenAI(
            base_url=address.url,
            api_key="none",  # Else the package reads OPENAI_API_KEY, whatever the address.
            max_retries=0,
            timeout=httpx2.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, event_hooks={"request": [_Signer(address, self._key)]}
            ),
        )
        weakref.finalize(self, self._client.close)

    def post(self, path: str, body: Json) -> Json:
        url = self._address.url
        try:
            response = self._client.post(path, body=body, cast_to=httpx2.Response)
        except openai.APIStatusError as error:
            response = error.response
        except openai.APITimeoutError:
            raise Transient(
                f"{url} gave no reply within {self._timeout:g} s. Raise --timeout."
            ) from None
        except openai.APIConnectionError as error:
            cause = self._hidden(str(error.__cause__ or error))
            raise Transient(f"{url} cannot be reached ({cause}). Is the server up?") from None
        if not response.is_success:
            said = self._hidden(response.text)
            raise fault(self._address, response.status_code, said, response.headers)
        return self._body(response.text, response.headers)

    def _body(self, text: str, headers: Mapping[str, str]) -> Json:
        # A local server's stand-in key can be a plain word, which a rollout may well contain.
        secret = len(self._key or "") >= _SHORTEST_SECRET
        try:
            body = json.loads(self._hidden(text) if secret else text)
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict):
            raise Transient(f"{self._address.url} sent no JSON object. Check the address.")
        if error := _error_inside(body):
            code = str(error.get("code")) if isinstance(error, dict) else ""
            status = int(code) if code.isdecimal() else 200
            raise fault(self._address, status, self._hidden(json.dumps(error)), headers)
        return body

    def _hidden(self, text: str) -> str:
        if self._key is None:
            return text
        return text.replace(self._key, "[key]").replace(self._key.replace("/", r"\/"), "[key]")


class _Signer:
    """Sets the headers last, after the openai package has added what it found in OPENAI_*."""

    def __init__(self, address: Address, key: str | None) -> None:
        self._key = key
        self._is_openai = address.host == OPENAI_HOST and address.variable == OPENAI_VARIABLE

    def __call__(self, request: httpx2.Request) -> None:
        if not self._is_openai:
            for name in set(request.headers) - _PLAIN_HEADERS:
                del request.headers[name]
            request.headers["user-agent"] = "cotgraph"
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"


def _error_inside(body: Json) -> object:
    choices = body.get("choices")
    places = [body, *(choices if isinstance(choices, list) else [])]
    return next((at["error"] for at in places if isinstance(at, dict) and at.get("error")), None)
