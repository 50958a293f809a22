"""One dashboard and one Chromium for each file of tests."""

from urllib.parse import urlsplit

import pytest

from tests.dashboard.driving import Screen, chromium, serving


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def dashboard(workspace):
    with serving("dashboard") as served:
        yield served


@pytest.fixture
def screen(browser, dashboard):
    """Every test also checks that no view failed and that no request left the dashboard."""
    screen = Screen(browser, dashboard[0])
    yield screen
    assert not screen.page.get_by_test_id("stException").all_inner_texts()
    asked = [urlsplit(url) for url in screen.requests if not url.startswith(("data:", "blob:"))]
    assert {url.netloc for url in asked} == {urlsplit(screen.url).netloc}
    assert not [url for url in asked if url.path == "/leak.png"]
    screen.page.close()
