"""The ways in which a call fails, told apart by what should happen next."""

import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from cotgraph.errors import ModelError
from cotgraph.llm.keys import Address


class CallFailed(ModelError):
    """One call failed, and others may still work. Any other error ends the whole run."""


class Transient(CallFailed):
    """The same request may work later, though not within `pause` seconds."""

    def __init__(self, message: str, pause: float = 0.0) -> None:
        super().__init__(message)
        self.pause = pause


class Rejected(CallFailed):
    """The server does not take this request."""


def fault(address: Address, status: int, said: str, headers: Mapping[str, str]) -> ModelError:
    """The error for an HTTP status, or for a like code inside a reply."""
    answer = f"{address.url} answered {status}: {' '.join(said.split())[:400]}"
    if status in (401, 403):
        # Servers quote parts of a wrong key, so their words are left out.
        if address.variable is None:
            return ModelError(
                f"{address.url} wants a key ({status}), and none was sent. "
                "Name the variable that holds it with --api-key-env."
            )
        return ModelError(
            f"{address.url} refused the key in {address.variable} ({status}). "
            "Check that key and what it may use, or name another with --api-key-env."
        )
    if 300 <= status < 400:
        return ModelError(
            f"{address.url} redirects ({status}), and a key goes only to the address given. "
            "Give the server's final address."
        )
    if status == 402 or "insufficient_quota" in said:
        return ModelError(f"{answer}\nAdd credit, then run the same command again.")
    if status in (404, 405):
        return ModelError(f"{answer}\nCheck the model's name, and the address (most end in /v1).")
    if 400 <= status < 500 and status not in (408, 409, 425, 429):
        return Rejected(answer)
    return Transient(answer, _pause(headers.get("retry-after", "0")))


def _pause(retry_after: str) -> float:
    try:
        return max(0.0, float(retry_after))
    except ValueError:
        try:
            return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
        except ValueError:
            return 0.0
