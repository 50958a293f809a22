"""Theme names written by a language model."""

import pandas as pd
from pydantic import BaseModel

from cotgraph.llm.client import ChatClient
from cotgraph.llm.prompts import fill
from cotgraph.text import shorten


class Names(BaseModel):
    names: list[str]


def name_themes(client: ChatClient, problem: str | None, themes: pd.DataFrame) -> list[str]:
    def check(position: int, reply: Names) -> None:
        if len(reply.names) != len(themes) or not all(name.strip() for name in reply.names):
            raise ValueError(f"give exactly {len(themes)} names")

    prompt = fill(
        "name_themes", problem=problem, themes=themes[["keywords", "examples"]].to_dict("records")
    )
    [reply] = client.ask_many([prompt], Names, title="Naming themes", check=check)
    return [shorten(name, 90) for name in reply.names]
