"""A report opens from a file in Chromium, asks for nothing, and keeps text as text."""

import html

import pytest

from tests import made_up
from tests.dashboard.driving import chromium

HOSTILE = "<img src=//127.0.0.1:1/x.png onerror=document.title=1><script>document.title=1</script> {{7*7}}"


def opened(path):
    with chromium() as browser:
        page, asked = browser.new_page(), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(path.as_uri())
        assert [url for url in asked if not url.startswith("data:")] == [path.as_uri()]
        assert page.title().endswith("a cotgraph report") and not page.locator("script").count()
        assert page.evaluate(
            "document.images.length > 1 && [...document.images].every(i => i.naturalWidth)"
        )
        return page.locator("body").text_content()


def test_a_graphs_report_holds_its_findings_routes_and_settings(build, cli, tmp_path):
    rows = [
        row
        | {
            "prompt": HOSTILE,
            "model": HOSTILE + row["model"],
            "reasoning": row["reasoning"].replace("Simple", "<b>Simple</b>"),
        }
        for row in made_up.goats()
    ]
    graph = build(rows, "reported", themes=3)
    assert cli("report", "reported", tmp_path / "report.html").status == 0
    text = opened(tmp_path / "report.html")
    for part in (
        HOSTILE,
        "<b>Simple</b>",
        graph.why()["finding"][0],
        "Answer 7 (wrong): 19 rollouts",
        graph.settings.embedder,
        "This file holds",
    ):
        assert part in text
    assert graph._repr_html_().count("<") == 2 and "Routes to each answer" in html.unescape(
        graph._repr_html_()
    )


def test_a_studys_report_holds_its_findings_and_problems(study, tmp_path):
    study.report(tmp_path / "study.html")
    text = opened(tmp_path / "study.html")
    assert study.compare("model")["finding"][0] in text and "goats-4" in text


@pytest.mark.parametrize(
    ("name", "cause"), [("taken.html", "--replace"), ("report.pdf", "must end in .html")]
)
def test_no_file_is_overwritten(goats, cli, tmp_path, name, cause):
    (tmp_path / name).write_text("mine")
    assert cause in cli("report", "goats", tmp_path / name).err
    assert (tmp_path / name).read_text() == "mine"
