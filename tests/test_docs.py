"""The docs say what the code does."""

import re
import shlex
from pathlib import Path

import pytest

from scripts.make_reference import FOLDER, PAGES

ROOT = Path(__file__).parents[1]
DOCS = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES)
def test_the_reference_is_that_of_the_code(page):
    assert (FOLDER / page).read_text("utf-8") == PAGES[page](), "Run scripts/make_reference.py."


def anchors(path):
    headings = re.findall(r"^#+ (.+)", path.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists() and (not anchor or anchor in anchors(path)), f"{target}#{anchor}"


def test_the_commands_on_the_examples_run(florist, workspace, cli, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    workspace.example_study()
    lines = [
        line.replace(" 140", f" {florist.why()['idea'][0]}")
        for page in DOCS
        for line in page.read_text("utf-8").splitlines()
        if re.match(r"cotgraph .*\b(florist|teacher)\b", line)
        and not re.search(r"--model|\\$|cotgraph evaluate", line)
    ]
    assert len(lines) > 18
    for line in dict.fromkeys(lines):
        outcome = cli(*shlex.split(line, comments=True)[1:])
        assert outcome.status == 0, line + outcome.err


def test_the_findings_that_the_docs_quote_from_the_bundled_study_are_its_own(florist, workspace):
    found = "\n".join(workspace.example_study().compare("condition")["finding"])
    quoted = [
        line.removeprefix("> ").removesuffix("\\")
        for page in DOCS
        for line in page.read_text("utf-8").splitlines()
        if line.startswith("> Rollouts with condition = hinted")
    ]
    assert len(quoted) == 2 and all(line in found for line in quoted)
