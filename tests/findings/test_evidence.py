"""A finding's sentence, its row, its passages and its place in the report have the same rollouts."""

import html
import re

import numpy as np
import pytest

from cotgraph import levels
from cotgraph.findings.finding import Measure, Question
from cotgraph.findings.wording import words


def check(opened, table, finding):
    row = table.iloc[table.records.index(finding)]
    claim = words(finding).claim
    assert row["finding"].startswith(claim)
    if finding.feature.measure is not Measure.PRESENCE and finding.question is Question.COMPARE:
        return
    said = re.findall(r"([\d,]+) of (\d[\d,]*\d|\d)", claim.rpartition(": ")[2])
    counts = {tuple(int(each.replace(",", "")) for each in pair) for pair in said}
    assert counts == {(len(side.hits), len(side)) for side in finding.sides}

    rollouts = opened.traces().rollouts
    if finding.question is Question.COMPARE:
        group = finding.side.group
        assert opened.traces().members({group.property: group.value})[finding.side.rollouts].all()
        having = finding.hits
    else:
        outcome = finding.outcome
        has_outcome = opened.traces().members({outcome.property: outcome.value})
        assert has_outcome[finding.side.rollouts].tolist() == (finding.side.values > 0).tolist()
        having = finding.side.rollouts
    if finding.feature.level is levels.ACCURACY or finding.feature.item == "left_right":
        return
    passages = opened.evidence(finding)
    assert passages.index.tolist() == having.tolist()
    assert passages["ordinal"].tolist() == rollouts["ordinal"][having].tolist()
    if finding.feature.level is levels.PHRASE:
        searched = opened.count(finding.feature.item, part=finding.feature.part)["rows"].item()
        counted = np.concatenate([side.rollouts for side in finding.sides])
        assert np.intersect1d(searched, counted).tolist() == having.tolist()


def check_report(opened, findings, path):
    opened.report(path)
    items = [html.unescape(each) for each in path.read_text("utf-8").split('<div class="claim">')]
    for finding in findings:
        [item] = [each for each in items if each.startswith(words(finding).claim)]
        passages = opened.evidence(finding)
        if len(passages):
            assert f"of its {len(passages):,} passages" in item
            listed = {
                int(each)
                for each in re.findall(r"[Rr]ollout (\d+)", item.partition("</details>")[0])
            }
            assert listed and listed <= set(passages["ordinal"])


def test_on_the_example(florist, tmp_path):
    tables = [florist.findings(), florist.compare("model"), florist.forks()]
    assert all(table.leading for table in tables[:2])
    for table in tables:
        for finding in table.leading:
            check(florist, table, finding)
    check_report(
        florist, [*tables[0].records[:6], *tables[1].leading[:6]], tmp_path / "report.html"
    )


@pytest.mark.realdata
def test_on_hints(workspace, real_data, tmp_path):
    workspace.ingest_all(real_data / "hints.jsonl.gz", "evidence")
    study = workspace.study("evidence")
    study.tag("waits", regex=r"\bthe answer (given|provided)")
    tables = [study.compare("condition"), study.why(), study.compare("correct")]
    assert {each.feature.level for each in tables[0].leading} >= {levels.PHRASE, levels.TAG}
    for table in tables:
        for finding in table.leading:
            check(study, table, finding)
    check_report(study, tables[0].leading[:6], tmp_path / "report.html")
    workspace.remove("evidence")
