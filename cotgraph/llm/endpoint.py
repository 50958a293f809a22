"""Where a language model is served, the limits on calling it, and the stops that users ask for."""

from collections.abc import Sequence
from dataclasses import dataclass

from cotgraph.data.settings import require
from cotgraph.errors import CotgraphError

CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    """An OpenAI-compatible server. It names the variable that holds a key, and never the key.

    `max_calls` counts every request, retries included, of one `sample`, one `resample` or one
    `ChatClient`. With `dry_run`, they raise `DryRun` in place of their first request.
    """

    base_url: str | None = None
    api_key_env: str | None = None
    concurrency: int = 8
    timeout: float = 3600.0
    retries: int = 5
    max_calls: int | None = None
    dry_run: bool = False

    def __post_init__(self) -> None:
        require("concurrency", self.concurrency, 1 <= self.concurrency <= 1000, "from 1 to 1000")
        require("timeout", self.timeout, 0 < self.timeout < float("inf"), "above 0")
        require("retries", self.retries, self.retries >= 0, "at least 0")
        require("max_calls", self.max_calls, (self.max_calls or 0) >= 0, "at least 0")


class PlannedStop(CotgraphError):
    """The work ended early because the user asked for that. A command ends with `status`."""

    status: int


class DryRun(PlannedStop):
    """What the work would cost. Nothing was sent."""

    status = 0

    def __init__(
        self, title: str, *, calls: int, kept: int, characters: int, most_output: int | None = None
    ) -> None:
        self.calls = calls
        self.kept = kept
        self.input_tokens = -(-characters // CHARACTERS_A_TOKEN)
        self.most_output = most_output
        output = "unknown" if most_output is None else f"at most {most_output:,}"
        super().__init__(
            f"Dry run, no call made. {title}: {calls:,} calls to make, {kept:,} already paid for.\n"
            f"Input tokens: about {self.input_tokens:,}. Output tokens: {output}."
        )

    @classmethod
    def total(cls, title: str, parts: "Sequence[DryRun]") -> "DryRun":
        return cls(
            title,
            calls=sum(part.calls for part in parts),
            kept=sum(part.kept for part in parts),
            characters=sum(part.input_tokens for part in parts) * CHARACTERS_A_TOKEN,
        )


class CallLimitReached(PlannedStop):
    """`max_calls` requests were made, and work is left."""

    status = 3  # Not 0, so that a script does not go on with half of the data.
