"""A report opens from a file in Chromium, asks for nothing, and keeps text as text."""

import pytest

from tests import made_up
from tests.dashboard.driving import chromium

HOSTILE = "<img src=//127.0.0.1:1/x.png onerror=document.title=1><script>document.title=1</script> {{7*7}}"


def opened(path, images=2):
    with chromium() as browser:
        page, asked = browser.new_page(), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(path.as_uri())
        assert [url for url in asked if not url.startswith("data:")] == [path.as_uri()]
        assert page.title().endswith("a cotgraph report") and not page.locator("script").count()
        assert page.evaluate(
            f"document.images.length >= {images} && [...document.images].every(i => i.naturalWidth)"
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
        *graph.why()["finding"][0].splitlines(),
        "Answer 7 (wrong): 19 rollouts",
        graph.settings.embedder,
        "This file holds",
    ):
        assert part in text
    assert "--" not in text and "Routes to each answer" in text


def test_a_notebook_shows_counts_and_keeps_a_name_as_text(build, workspace):
    card = build(made_up.goats(), "<b>carded", themes=3)._repr_html_()
    assert "&lt;b&gt;carded" in card and "40 rollouts" in card
    workspace.remove("<b>carded")


def test_a_studys_report_holds_its_findings_questions_and_passages(study, tmp_path):
    study.report(tmp_path / "study.html")
    text = opened(tmp_path / "study.html")
    assert all(line in text for line in study.compare("model")["finding"][0].splitlines())
    assert "goats-4" in text and "Asked: A farmer has 3 pens" in text and "passages" in text


def test_a_runs_report_opens_on_its_changes(run, tmp_path):
    run.report(tmp_path / "run.html")
    text = opened(tmp_path / "run.html", images=1)
    assert text.index("What changed in training") < text.index("Between steps 30 and 40")


@pytest.mark.parametrize(
    ("name", "cause"), [("taken.html", "--replace"), ("report.pdf", "must end in .html")]
)
def test_no_file_is_overwritten(goats, cli, tmp_path, name, cause):
    (tmp_path / name).write_text("mine")
    assert cause in cli("report", "goats", tmp_path / name).err
    assert (tmp_path / name).read_text() == "mine"
