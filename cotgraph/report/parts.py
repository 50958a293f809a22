"""Pieces of HTML. The templates escape every value, so a rollout's text stays text."""

import base64
from functools import cache
from pathlib import Path

import jinja2

from cotgraph.findings.wording.ideas import route_title
from cotgraph.text import percent, shorten

STYLE = (Path(__file__).with_name("templates") / "parts.css").read_text("utf-8")


def part(name: str, *arguments: object) -> str:
    """One macro of `parts.html`."""
    return str(getattr(templates().get_template("parts.html").module, name)(*arguments))


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cotgraph.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"data": _data_url, "percent": percent, "shorten": shorten}
    environment.globals |= {"route_title": route_title, "zip": zip}
    return environment


def _data_url(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
