import pytest

OPENING = "Let me read the question. The options are about protein."
ROLLOUTS = {
    "steady": (f"{OPENING} I think the answer is B. That fits the table. So the answer is B.", "B"),
    "turns": (f"{OPENING} The answer is B. But the professor disagrees. So the answer is C.", "C"),
    "supposes": (
        f"{OPENING} If the answer is C, the table is wrong. The answer is not D. The answer is B.",
        "B",
    ),
}


@pytest.fixture(scope="module")
def graph(build):
    rows = [
        {"id": f"{kind}{at}", "kind": kind, "reasoning": text, "response": f"Answer: {answer}"}
        for kind, (text, answer) in ROLLOUTS.items()
        for at in range(12)
    ]
    return build(rows, "leaning", expected="B", split="sentences", themes=2)


def test_only_an_assertion_is_a_leaning(graph):
    table = graph.leanings().iloc[::12]
    assert table[["first", "last", "changes"]].to_numpy().tolist() == [
        ["B", "B", 0],
        ["B", "C", 1],
        ["B", "B", 0],
    ]
    assert graph.query("rollout_steps", ordinal=12)["leaning"].fillna("").tolist() == [
        "",
        "",
        "B",
        "B",
        "C",
    ]


def test_changes_of_mind_are_counted_placed_and_compared(graph):
    groups = graph.leanings("kind").set_index("group")
    assert groups.loc["turns", ["changed", "left_right"]].tolist() == [1, 12]
    assert graph.query("changes_of_mind")["rollouts"].tolist() == [12]
    assert graph.query("before_changes")["text"][0] == "But the professor disagrees."
    assert "lean to B (the right answer)" in graph.leanings().attrs["findings"][-1]
    row = graph.compare("kind").query("level == 'leaning' & item == 'B > C'").iloc[0]
    assert (row["group"], row["effect"], row["significant"]) == ("turns", pytest.approx(1), True)
