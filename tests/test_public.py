"""Every public call lists its options, documents them, and has an example that runs."""

import doctest
import inspect
import re

import pytest
import typer

import cotgraph
from tests.examples import play_model
from tests.llm.stand_in import StandIn


def public_calls():
    for name in [
        "connect",
        "preview",
        "sample",
        "resample",
        "named_queries",
        "Workspace",
        "Graph",
        "Study",
    ]:
        thing = getattr(cotgraph, name)
        if inspect.isfunction(thing):
            yield thing
        else:
            members = inspect.getmembers(thing, inspect.isfunction)
            yield from (member for name, member in members if not name.startswith("_"))


each_call = pytest.mark.parametrize(
    "call", list(public_calls()), ids=lambda call: call.__qualname__
)


@each_call
def test_options_are_listed_and_documented(call):
    options = [each for each in inspect.signature(call).parameters.values() if each.name != "self"]
    hidden = [each.name for each in options if each.kind in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
    assert hidden == ["named"] * (
        call in (cotgraph.Graph.query, cotgraph.Study.query)
    )  # A query's own parameters.
    section = inspect.getdoc(call).partition("\nArgs:\n")[2].partition("\n\n")[0]
    assert re.findall(r"^    \**(\w+): \S", section, re.M) == [each.name for each in options]


class ShownOutput(doctest.OutputChecker):
    """An example need not show its output, but what it shows must be right."""

    def check_output(self, want, got, optionflags):
        return not want or super().check_output(want, got, optionflags)


@each_call
def test_the_example_runs(call, workspace, florist, study, run, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with StandIn(play_model) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        names = {"cotgraph": cotgraph, "workspace": workspace, "graph": florist, "study": study}
        names["run"] = run
        names["endpoint"] = cotgraph.Endpoint(base_url=server.url)
        test = doctest.DocTestParser().get_doctest(call.__doc__, names, call.__name__, None, None)
        assert any(f"{call.__name__}(" in each.source for each in test.examples), "No example."
        flags, report = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE, []
        result = doctest.DocTestRunner(ShownOutput(), False, flags).run(test, out=report.append)
    assert not result.failed, "".join(report)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda space: space.ingest("a.jsonl", treshold=0.8), "Did you mean threshold"),
        (lambda space: cotgraph.Graph("g", None).figure(max_node=3), "Did you mean max_nodes"),
        (lambda space: space.graphs(zebra=1), "has no option zebra"),
    ],
)
def test_a_misspelt_option_suggests_the_right_one(call, message):
    with pytest.raises(cotgraph.CotgraphError, match=message):
        call(cotgraph.connect())


@pytest.mark.parametrize("option", ["database", "username", "password"])
def test_connect_refuses_what_the_managed_server_cannot_honour(option):
    with pytest.raises(cotgraph.CotgraphError, match=f"{option} is for a server of your own"):
        cotgraph.connect(**{option: "other"})


def test_connect_applies_its_arguments_to_the_server_in_the_environment(workspace, monkeypatch):
    managed = workspace.database.connection
    monkeypatch.setenv("NEO4J_URI", managed.uri)
    monkeypatch.setenv("NEO4J_PASSWORD", "not this one")
    with cotgraph.connect(password=managed.password) as own:
        assert own.graphs().equals(workspace.graphs())
    absent = cotgraph.connect(password=managed.password, database="absent")
    with absent, pytest.raises(cotgraph.CotgraphError, match="absent"):
        absent.graphs()


def test_the_help_lists_every_command_once_and_marks_those_for_studies(cli):
    from cotgraph.cli.app import SECTIONS, app

    listed = [name for names in SECTIONS.values() for name in names]
    assert sorted(listed) == sorted(typer.main.get_command(app).commands)
    text = cli("--help").out
    assert text.index("Start here") < text.index("ingest") < text.index("pivot")
    assert "compare *" in text and "routes *" not in text
