"""A report as one HTML file, which needs no database and no network."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from cotgraph.data.arrays import Traces
from cotgraph.data.files import check_writable, write_file
from cotgraph.data.filter import Filter, Where
from cotgraph.data.settings import BuildSettings
from cotgraph.data.tables import to_rows
from cotgraph.errors import InputError
from cotgraph.findings.evidence import passages_at, spread_evenly
from cotgraph.findings.finding import Finding
from cotgraph.findings.groups import group_figures
from cotgraph.findings.wording import Words, words
from cotgraph.interface import using
from cotgraph.notes import Note, worded
from cotgraph.plotting import figures
from cotgraph.plotting.mosaic import Mosaic
from cotgraph.plotting.scene import Scene
from cotgraph.progress import quietly
from cotgraph.report.parts import templates
from cotgraph.snapshot import BaseSnapshot
from cotgraph.text import counted, percent, shorten

MOST_FINDINGS = 6
_MOST_PASSAGES = 12
_MOST_GROUPS = 30


class ShownFinding(NamedTuple):
    words: Words
    passages: Sequence[Mapping[str, Any]] = ()
    passage_count: int = 0
    figure: bytes = b""
    figure_title: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    findings: Sequence[ShownFinding] = ()
    mosaics: Sequence[Mosaic] = ()
    routes: Sequence[Mapping[str, Any]] = ()
    figures: Sequence[bytes] = ()
    table: Sequence[Mapping[str, Any]] = ()
    notes: Sequence[str] = ()
    is_folded: bool = False


@dataclass(frozen=True, kw_only=True)
class Report:
    name: str
    lead: str
    prompt: str | None = None
    sections: Sequence[Section]
    method: str
    """The name of its macro in `method.html`."""
    settings: BuildSettings | None = None


def write_report(path: Path, make: Callable[[], Report], *, replace: bool) -> None:
    """A report is the same from every interface, and its reader is told of no option."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is an HTML file, so {path} must end in .html.")
    check_writable(path, replace=replace)
    with quietly():
        report = make()
    page = templates().get_template("report.html")
    settings = _settings_rows(report.settings) if report.settings else []
    html = page.render(report=report, settings=settings, version=version("cotgraph"))
    write_file(path, html, replace=replace)


def shown(
    snapshot: BaseSnapshot, finding: Finding, figure: Scene | None = None, figure_title: str = ""
) -> ShownFinding:
    with using("report"):
        text = words(finding)
    drawn = svg(figure) if figure else b""
    if finding.places is None:
        return ShownFinding(text, figure=drawn, figure_title=figure_title)
    places = spread_evenly(finding.places, _MOST_PASSAGES)
    passages = to_rows(passages_at(snapshot, places, finding.feature.part))
    prompts = snapshot.labels.rollouts["prompt"].iloc[places.rollouts]
    for passage, prompt in zip(passages, prompts, strict=True):
        passage["prompt"] = prompt if "graph" in passage and isinstance(prompt, str) else None
    return ShownFinding(text, passages, len(finding.places.rollouts), drawn, figure_title)


def notes_for_a_reader(notes: Sequence[Note | str]) -> list[str]:
    with using("report"):
        return worded(notes)


def counts_sentence(traces: Traces, where: Where) -> str:
    whole = group_figures(traces, None).iloc[0]
    text = counted(whole["rollouts"], "rollout")
    if chosen := Filter.of(where):
        text += f" with {chosen}"
    if whole["graded"]:
        text += f". {share(whole['accuracy'])} of the {whole['graded']:,} graded are right"
    else:
        text += ". None is graded"
    return f"{text}, and {whole['unanswered']:,} give no answer."


def groups_table(traces: Traces, by: str | None) -> list[dict[str, Any]]:
    rows = []
    for group in to_rows(group_figures(traces, by).head(_MOST_GROUPS)):
        has_interval = group["low"] is not None
        rows.append(
            {
                by or "group": shorten(group["group"], 80),
                **{name: f"{group[name]:,}" for name in ("rollouts", "graded", "unanswered")},
                "right, of the graded": share(group["accuracy"]),
                "95% interval": f"{share(group['low'])} to {share(group['high'])}"
                if has_interval
                else "",
                "steps on average": f"{group['steps']:.1f}",
            }
        )
    return rows


def share(value: float | None) -> str:
    return "" if value is None else percent(value)


def svg(scene: Scene) -> bytes:
    return figures.render(figures.draw(scene), "svg")


def _settings_rows(settings: BuildSettings) -> list[dict[str, str]]:
    """A remote model's address, and the name of its key, are nobody else's business."""
    return [
        {"setting": name, "value": str(value).rpartition("#")[2]}
        for name, value in asdict(settings).items()
        if value is not None and name != "embedder_key_env"
    ]
