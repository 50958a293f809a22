"""Showing addresses that may hold a secret."""

import re


def without_credentials(text: str) -> str:
    """The text, less the `user:password@` of every address in it."""
    return re.sub(r"(?<=://)\S*@", "", text)
