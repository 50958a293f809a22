"""Text files: a conversation in gpt-oss's harmony format, or one reply with think tags."""

import re
from collections.abc import Iterator

from cotgraph.ingest.read.entries import INVALID, Entry, Refusal, Row
from cotgraph.ingest.read.formats.chat import prompt_text

_OTHERS_TURN = re.compile(r"<\|start\|>(user|system|developer)<\|message\|>")


def read_text(place: str, text: str) -> Iterator[Entry]:
    """The last turn that the assistant answered; what was said before it is the prompt."""
    opening, *pieces = _OTHERS_TURN.split(text)
    said = []
    rollout = {"response": opening} if opening.strip() else None
    for role, piece in zip(pieces[::2], pieces[1::2], strict=True):
        content, _, reply = piece.partition("<|end|>")
        said.append({"role": role, "content": content})
        if "<|message|>" in reply:
            rollout = {"response": reply}
            asked = len(said)
            final = reply.partition("<|channel|>final<|message|>")[2].partition("<|")[0]
            said.append({"role": "assistant", "content": final})
    if rollout is None:
        yield Refusal(place, INVALID, "is a conversation with no assistant turn.")
    elif rollout["response"] is opening:
        yield Row(place, rollout)
    else:
        yield Row(place, {**rollout, "prompt": prompt_text(said[:asked])})
