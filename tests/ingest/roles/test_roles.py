def test_roles_go_by_what_a_step_does_and_not_by_its_topic(build):
    steps = {
        "The bank refused to pay the check.": "work",
        "First, I will list the cases.": "plan",
        "So 3 * 4 = 12.": "work",
        "Let me double-check that.": "check",
        "Wait, that can't be right.": "doubt",
        "So the answer is 12.": "answer",
    }
    graph = build([{"reasoning": " ".join(steps)}], "roles", split="sentences", themes=1)
    roles = graph.query("rollout_steps", ordinal=0)["role"].tolist()
    assert roles[0] != "check" and roles[1:] == list(steps.values())[1:]


def test_roles_are_a_level_with_switches_and_pictures(goats):
    switches = goats.query("strategy_switches", level="role").set_index(["source", "target"])
    assert switches["rollouts"]["check", "answer"] == 10
    assert goats.flow("role").nodes.set_index("id")["rollouts"]["check"] == 10
