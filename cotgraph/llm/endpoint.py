"""Where a language model is served, how hard to press it, and the two planned ways to stop."""

from collections.abc import Sequence
from dataclasses import dataclass

from cotgraph.errors import CotgraphError, InputError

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
    timeout: float = 900.0
    retries: int = 5
    max_calls: int | None = None
    dry_run: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.concurrency <= 1000:
            raise InputError(f"--concurrency must be from 1 to 1000, not {self.concurrency}.")
        if not 0 < self.timeout < float("inf"):
            raise InputError(f"--timeout must be above 0, not {self.timeout}.")
        if self.retries < 0:
            raise InputError(f"--retries must be at least 0, not {self.retries}.")
        if self.max_calls is not None and self.max_calls < 0:
            raise InputError(f"--max-calls must be at least 0, not {self.max_calls}.")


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
