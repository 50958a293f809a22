"""One cheap call that shows whether a server really continues a prefix."""

from typing import Any

from cotgraph.errors import ModelError
from cotgraph.llm.caller import Caller
from cotgraph.llm.errors import Rejected
from cotgraph.sampling.continuing import Continuer

# The cut falls inside a word. A model that starts a new turn does not begin with half of one,
# even where it can see the turn before.
_SENTENCE = "Seven purple walruses juggle marmalade in Tombuvale before breakfast."
_CUT = _SENTENCE.index("uvale")
PROMPT = f"Write this sentence ten times: {_SENTENCE}"
PREFIX = f"{_SENTENCE}\n{_SENTENCE}\n{_SENTENCE[:_CUT]}"
REST = _SENTENCE[_CUT:]
TOKENS = 12


def require_continuing(
    caller: Caller, continuer: Continuer, fields: dict[str, Any], thinks: bool
) -> None:
    """Refuse a server that does not finish a sentence which it has only to copy."""
    opening = continuer.open(PROMPT, PREFIX, thinks)
    body = {**fields, **opening.body, "temperature": 0, "max_tokens": TOKENS}
    other = "prefill" if continuer.via == "completion" else "completion"

    def ask(_: None) -> str:
        try:
            return caller.post(opening.path, body, opening.read).text
        except Rejected as error:
            raise ModelError(f"{error}\nCheck the settings, or try --via {other}.") from None

    [(_, text)] = caller.run([None], ask)
    if not text.startswith(REST[:3]):
        raise ModelError(
            f"{caller.address.url} does not continue a prefix by {continuer.via}: after "
            f"{PREFIX[-17:]!r} it wrote {text[:60]!r}, not {REST!r}. Nothing was resampled.\n"
            f"Try --via {other}, another --template or another server."
        )
