import re
from pathlib import Path

import pytest

from cotgraph.errors import CotgraphError, QueryError
from cotgraph.queries.catalog import named_queries
from tests import made_up

DOCS = Path(__file__).parents[2] / "docs"
REQUIRED = {
    "cluster": 0,
    "clusters": "0",
    "text": "goats",
    "ordinal": 0,
    "pattern": "multiply > check",
    "source": "multiply",
    "target": "check",
    "ordinals": "0,1",
    "indices": "0,1",
    "tag": "sums",
    "by": "model",
    "phrase": "goats",
}
EMPTY_HERE = {"back_edges", "cycles", "loops", "verdicts", "prefixes", "jumps"}
EMPTY_HERE |= {"changes_of_mind", "change_passages", "before_changes"}


def rows(table, *columns):
    return table[list(columns)].to_numpy().tolist()


def cluster(graph, text):
    return int(graph.query("search", text=text)["cluster"][0])


@pytest.fixture(scope="module")
def tagged(build, study):
    graph = build(made_up.goats(), "cookbook", cues=made_up.CUES, themes=4)
    for each in (graph, study):
        each.tag("sums", regex="addition")
    return graph


@pytest.mark.parametrize("name", named_queries())
def test_every_shipped_query_runs_and_declares_its_parameters(tagged, study, workspace, name):
    query = named_queries()[name]
    declared = re.findall(r"^// \$(\w+)", query.cypher, re.MULTILINE)
    assert set(re.findall(r"\$(\w+)", re.sub(r"//.*", "", query.cypher))) == set(declared)
    known = REQUIRED | {"idea": int(tagged.why()["idea"][0])}
    given = {each.name: known[each.name] for each in query.parameters if each.default is None}
    assert (study if query.uses("study") else tagged).query(name, given).empty == (
        name in EMPTY_HERE
    )
    assert f"`{name}`" in (DOCS / "cypher.md").read_text("utf-8")
    assert workspace.database.driver.execute_query("CALL gds.graph.list()").records == []


COOKBOOK = re.findall(r"```cypher\n(.*?)```", (DOCS / "cypher.md").read_text("utf-8"), re.DOTALL)
FIRST_ROWS = [
    ["big", 0.75, 20, 0],
    ["Let me walk past every pen.", 20, 0],
    ["big", "Counting on my fingers agrees.", 5],
    [
        15,
        [
            "Let me walk past every pen.",
            "Simple addition will do.",
            "We get 3 + 4 = 7.",
            "So the answer is 7.",
        ],
    ],
    [0, 30, 14 / 29],
    ["big", 5, 0],
    ["We get 3 * 4 = 12.", "Let me double-check that.", "Counting on my fingers agrees.", 6],
    ["Counting on my fingers agrees."],
    [3],
    ["We get 3 * 4 = 12.", "We get 3 + 4 = 7.", 1 / 3],
    ["big", 2, 0.75],
    [260, 260],
]


@pytest.mark.parametrize(
    ("cypher", "first"), list(zip(COOKBOOK, FIRST_ROWS, strict=True)), ids=range(len(COOKBOOK))
)
def test_every_example_of_the_cookbook_gives_the_right_values(
    tagged, study, workspace, cypher, first
):
    found = (study if "$study" in cypher else tagged).query(cypher).iloc[0].tolist()
    assert [
        round(each, 6) if isinstance(each, float) else each for each in found[: len(first)]
    ] == [round(each, 6) if isinstance(each, float) else each for each in first]
    assert workspace.database.driver.execute_query("CALL gds.graph.list()").records == []


def test_answers_of_all_and_of_a_group(goats):
    assert rows(goats.query("answers"), "answer", "rollouts") == [
        ["12", 20],
        ["7", 19],
        ["(none)", 1],
    ]
    assert rows(goats.query("answers", property="model", value="big"), "answer", "share") == [
        ["12", 0.75],
        ["7", 0.25],
    ]
    assert goats.query("answers", property="even", value=True)["rollouts"].sum() == 20


def test_rollouts_through_clusters_respect_the_order(goats):
    add, check = cluster(goats, "ADDITION"), cluster(goats, "double-check")
    assert goats.query("rollouts_through", clusters=[add, check])["ordinal"].tolist() == [
        16,
        28,
        32,
        36,
    ]
    assert goats.query("rollouts_through", clusters=f"{check},{add}").empty


def test_before_and_after(goats):
    check = cluster(goats, "double-check")
    before = goats.query("before_cluster", cluster=check)
    assert rows(before, "text", "share") == [
        ["We get 3 * 4 = 12.", 0.6],
        ["We get 3 + 4 = 7.", 0.4],
    ]
    after = goats.query("after_cluster", cluster=cluster(goats, "answer is 7"))
    assert rows(after, "text", "count") == [["Answer: 7", 19], ["Answer: (none)", 1]]


def test_what_comes_just_before_and_after_a_tag(tagged):
    tagged.tag("checks", phrase=["double-check", "my fingers"])
    assert rows(tagged.query("before_tag", tag="checks"), "text", "share") == [
        ["We get 3 * 4 = 12.", 0.6],
        ["We get 3 + 4 = 7.", 0.4],
    ]
    after = tagged.query("after_tag", tag="checks", where={"model": "big"})
    assert rows(after, "text", "count") == [["So the answer is 12.", 4], ["So the answer is 7.", 1]]


def test_probable_paths_show_how_many_rollouts_took_each(goats):
    paths = goats.query("probable_paths")
    # Half multiply, and 6 of those 20 check. The last path crosses over from adding.
    assert paths["probability"].tolist() == pytest.approx(
        [0.5 * 0.7, 0.5 * 0.3 * 0.6, 0.5 * 0.2 * 0.6]
    )
    assert paths["rollouts"].tolist() == [14, 6, 0]
    assert goats.query("common_paths", length=0)["rollouts"].tolist() == [16, 14, 6, 4]


def test_loops_cycles_and_bottlenecks(build):
    texts = ["Cats purr. Rain falls. Rain falls. Taxes rise. Rain falls. Ships sail."] * 2
    graph = build([{"reasoning": text} for text in texts], "loopy")
    assert rows(graph.query("loops"), "text", "self_loops", "returns") == [["Rain falls.", 2, 2]]
    assert graph.query("cycles")["largest"].tolist() == [["Rain falls.", "Taxes rise."]]
    assert graph.query("bottlenecks")["text"][0] == "Rain falls."


@pytest.mark.parametrize(
    "cypher",
    [
        "CREATE (:Anything)",
        "MATCH (n:Cluster) SET n.text = ''",
        "MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS",
        "CREATE INDEX FOR (n:Anything) ON (n.x)",
        "LOAD CSV FROM 'file:///rows.csv' AS row RETURN row",
        "CALL gds.graph.drop('any', false)",
        "CALL dbms.listConfig()",
        "MATCH (a:Cluster) RETURN gds.graph.project('mine', a, null)",
        "MATCH (a:Cluster) RETURN `gds`. /* */ graph.project('\"', a, null) AS `\"`",
        "RETURN COUNT { MATCH (a:Start) WITH gds.graph.project('mine', a, null) AS g RETURN g }",
        "SHOW TRANSACTIONS",
        "SHOW SETTINGS",
        "SHOW USERS",
    ],
)
def test_own_cypher_can_only_read(goats, cypher):
    with pytest.raises(QueryError, match="read-only"):
        goats.query(cypher)


def test_harmless_cypher_that_looks_otherwise_runs(goats):
    assert goats.query("RETURN 'CREATE gds.graph.project(' AS text;")["text"][0].startswith(
        "CREATE"
    )
    assert "Cluster" in goats.query("CALL db.labels()")["label"].tolist()


def test_a_cut_result_says_so_and_a_slow_query_is_stopped(goats, cli):
    outcome = cli(
        "query", "UNWIND range(1, 1000000000) AS n RETURN n", "--max-rows", 3, "--format", "json"
    )
    assert outcome.rows == [{"n": 1}, {"n": 2}, {"n": 3}]
    assert "cut at 3 rows" in outcome.err
    assert not goats.query("UNWIND [1, 2, 3] AS n RETURN n", max_rows=3).attrs["cut"]
    with pytest.raises(QueryError, match="stopped after"):
        goats.query(
            "MATCH (a:Step), (b:Step), (c:Step), (d:Step), (e:Step) "
            "RETURN sum(a.end % (b.end + c.end + d.end + e.end))",
            timeout=0.2,
        )


def test_a_named_query_that_stops_at_its_own_limit_says_so(build, capsys):
    graph = build([{"reasoning": "Again. " * 101}], "many")
    assert len(graph.query("cluster_steps", cluster=0)) == 100
    assert "the first 100 rows" in capsys.readouterr().err


def test_the_command_binds_the_graph_and_typed_parameters(goats, cli):
    cypher = "MATCH (r:Rollout {graph: $graph, ordinal: $n}) RETURN r.prompt AS p, $s AS s, r.none AS gap"
    found = cli(
        "query",
        cypher,
        "--graph",
        "goats",
        "--param",
        "n=3",
        "--param",
        "s=007",
        "--format",
        "json",
    )
    assert found.rows == [{"p": made_up.PROMPT, "s": "007", "gap": None}]
    assert len(cli("query", "--format", "json").rows) == len(named_queries())
    assert cli("query", "loops", "--cypher").out == named_queries()["loops"].cypher


def test_text_stays_text_in_a_spreadsheet_and_in_a_terminal(goats, cli):
    cypher = "UNWIND ['=1+1', '-x', '[red]a[/red]\\u001b[2J'] AS text RETURN text, -1 AS n"
    assert cli("query", cypher, "--format", "csv").out.splitlines()[1:3] == ["'=1+1,-1", "'-x,-1"]
    assert "[red]a[/red]\\x1b[2J" in cli("query", cypher).out


@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("top_cluster", {}, "Did you mean top_clusters"),
        ("search", {}, "needs .*text"),
        ("loops", {"size": 1}, "has no parameter size"),
        ("loops", {"limit": "many"}, "limit takes integer"),
        ("cluster_steps", {"cluster": 999}, "run from 0 to"),
        ("answers", {"property": "modle", "value": "big"}, "The properties are: model"),
        ("answers", {"property": "model", "value": "huge"}, "Its values are: big, small"),
        ("answers", {"property": "model"}, "takes both"),
        ("probable_paths", {"answer": "99"}, "No rollout has answer = 99"),
        ("rollouts_matching", {"pattern": "multiply > divide"}, "no strategy divide"),
        ("MATCH (n) RETRUN n", {}, "line 1, column 11"),
    ],
)
def test_a_mistake_is_named(goats, name, given, cause):
    with pytest.raises(CotgraphError, match=cause):
        goats.query(name, given)
