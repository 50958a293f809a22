"""Which key, if any, belongs to an address."""

import os
import re
from dataclasses import dataclass
from urllib.parse import SplitResult, urlsplit

from cotgraph.errors import InputError
from cotgraph.interface import option
from cotgraph.llm.endpoint import Endpoint

OPENAI_HOST = "api.openai.com"
OPENAI_VARIABLE = "OPENAI_API_KEY"
USUAL_VARIABLES = {
    OPENAI_HOST: OPENAI_VARIABLE,
    "api.anthropic.com": "ANTHROPIC_API_KEY",
    "api.deepseek.com": "DEEPSEEK_API_KEY",
    "api.fireworks.ai": "FIREWORKS_API_KEY",
    "api.groq.com": "GROQ_API_KEY",
    "api.mistral.ai": "MISTRAL_API_KEY",
    "api.together.xyz": "TOGETHER_API_KEY",
    "generativelanguage.googleapis.com": "GEMINI_API_KEY",
    "openrouter.ai": "OPENROUTER_API_KEY",
}


@dataclass(frozen=True)
class Address:
    """A server's address, and the name of the variable that holds its key."""

    url: str
    variable: str | None

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    def key(self) -> str | None:
        """The key itself. It is read this late so that a dry or fully cached run needs none."""
        if self.variable is None:
            return None
        # A key that was given in place of its variable's name must not be printed.
        is_name = re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.variable)
        name = self.variable if is_name else f"the variable named by {option('api_key_env')}"
        if not (key := os.environ.get(self.variable, "").strip()):
            raise InputError(
                f"{self.url} needs a key, but {name} is not set. Set it, name another variable "
                f"with {option('api_key_env')}, or another server with {option('base_url')}."
            )
        if not re.fullmatch(r"[!-~]+", key):
            raise InputError(f"The key in {name} holds spaces or odd characters. Set it again.")
        return key


def locate(endpoint: Endpoint) -> Address:
    """The address of an endpoint, with the one key that may be sent there."""
    configured = os.environ.get("OPENAI_BASE_URL", "").strip().rstrip("/")
    url = (endpoint.base_url or configured or f"https://{OPENAI_HOST}/v1").strip().rstrip("/")
    parts = _checked(url)
    if endpoint.api_key_env:
        return Address(url, endpoint.api_key_env)
    usual = USUAL_VARIABLES.get(parts.hostname or "")
    if parts.scheme != "https" or parts.port not in (None, 443):
        usual = None
    if url == configured and os.environ.get(OPENAI_VARIABLE) and not os.environ.get(usual or ""):
        return Address(url, OPENAI_VARIABLE)
    return Address(url, usual)


def _checked(url: str) -> SplitResult:
    # These messages leave the address out, since it may hold a secret.
    if re.search(r"[@?#]", url):
        raise InputError(
            "A server's address cannot hold a password or a query. "
            f"Put the key in a variable, and name that with {option('api_key_env')}."
        )
    try:
        parts = urlsplit(url)
        plain = url.isprintable() and not re.search(r"[\s\\]", url)
        if plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts
    except ValueError:
        pass
    raise InputError("The server's address is no URL. Write it like http://localhost:8000/v1.")
