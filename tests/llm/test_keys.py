"""Real providers' addresses are only looked up here. Every request goes to a stand-in."""

import logging
import traceback

import pytest

from cotgraph.errors import InputError, ModelError
from cotgraph.llm.endpoint import Endpoint
from cotgraph.llm.keys import locate
from cotgraph.sampling.run import sample
from tests.llm.stand_in import Raw

KEY = "sk-test-0123456789abcdefghij"

pytestmark = pytest.mark.usefixtures("sealed")


def sample_one(tmp_path, **endpoint):
    out = tmp_path / "out.jsonl"
    return sample("Hi", model="m", n=1, out=out, endpoint=Endpoint(retries=0, **endpoint))


@pytest.mark.parametrize(
    ("url", "variable"),
    [
        (None, "OPENAI_API_KEY"),
        ("https://API.openai.com:443/v1/", "OPENAI_API_KEY"),
        ("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
        ("https://api.deepseek.com/beta", "DEEPSEEK_API_KEY"),
        ("http://api.openai.com/v1", None),
        ("https://api.openai.com:8443/v1", None),
        ("https://api.openai.com.example.test/v1", None),
        ("https://example.test/api.openai.com/v1", None),
        ("https://notopenrouter.ai/api/v1", None),
        ("http://localhost:8000/v1", None),
    ],
)
def test_each_address_has_its_own_key_or_none(monkeypatch, url, variable):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert locate(Endpoint(base_url=url)).variable == variable


def test_the_openai_key_follows_openai_base_url_and_no_neighbour(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://localhost:8000/v1/")
    assert locate(Endpoint()).variable is None
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert locate(Endpoint()).variable == "OPENAI_API_KEY"
    assert locate(Endpoint(base_url="http://localhost:8000/v1")).variable == "OPENAI_API_KEY"
    assert locate(Endpoint(base_url="http://localhost:8001/v1")).variable is None


@pytest.mark.parametrize(
    "url",
    [
        f"https://api.openai.com:{KEY}@example.test/v1",
        f"https://example.test/v1?key={KEY}",
        "https://example.test\\.api.openai.com/v1",
        "localhost:8000",
        "http://localhost:port/v1",
    ],
)
def test_a_doubtful_address_is_refused_and_not_repeated(url):
    with pytest.raises(InputError, match="address") as error:
        locate(Endpoint(base_url=url))
    assert KEY not in str(error.value)


def test_a_missing_key_is_named_but_a_key_given_as_a_name_is_not():
    with pytest.raises(InputError, match="OPENROUTER_API_KEY is not set"):
        locate(Endpoint(base_url="https://openrouter.ai/api/v1")).key()
    with pytest.raises(InputError, match="api_key_env") as error:
        locate(Endpoint(api_key_env="gsk_abc123")).key()
    assert "abc123" not in str(error.value)


def test_nothing_that_the_openai_package_finds_reaches_another_server(serve, monkeypatch, tmp_path):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway: {KEY}\nAuthorization: Bearer {KEY}")
    server = serve(lambda body: "Hello")
    sample_one(tmp_path, base_url=server.url)
    [request] = server.requests
    assert KEY not in str(request)
    assert "authorization" not in request.headers


def test_a_named_key_is_sent_and_kept_nowhere(serve, monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("MY_KEY", f"{KEY}\n")
    caplog.set_level(logging.DEBUG)
    server = serve(lambda body: f"Your key is {KEY}.")
    sample_one(tmp_path, base_url=server.url, api_key_env="MY_KEY")
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert KEY not in caplog.text
    assert not [p for p in tmp_path.rglob("*") if p.is_file() and KEY.encode() in p.read_bytes()]


@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_an_error_that_echoes_the_key_is_shown_without_it(serve, monkeypatch, tmp_path, status):
    monkeypatch.setenv("MY_KEY", KEY)
    server = serve(lambda body: Raw(status, {"error": {"message": f"Bad request from {KEY}"}}))
    with pytest.raises(ModelError) as error:
        sample_one(tmp_path, base_url=server.url, api_key_env="MY_KEY")
    assert KEY not in "".join(traceback.format_exception(error.value))


def test_a_redirect_is_not_followed(serve, monkeypatch, tmp_path):
    monkeypatch.setenv("MY_KEY", KEY)
    other = serve(lambda body: "Hello")
    server = serve(lambda body: Raw(307, headers={"location": f"{other.url}/chat/completions"}))
    with pytest.raises(ModelError, match="redirects"):
        sample_one(tmp_path, base_url=server.url, api_key_env="MY_KEY")
    assert other.requests == []
