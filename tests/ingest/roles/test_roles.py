import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from cotgraph.data.records import ROLES, Rollout
from cotgraph.ingest import roles as roles_module
from cotgraph.ingest.roles import label_roles
from cotgraph.ingest.roles.classifier import examples
from cotgraph.ingest.steps import split_all


def roles_of(rollouts):
    steps = split_all(rollouts, "chunks")
    no_answers = steps.wordings.map(np.full(len(steps.texts), -1))
    return [[ROLES[role] for role in row] for row in label_roles(rollouts, steps, no_answers)]


def test_a_rollout_has_the_same_roles_alone_and_among_other_problems(monkeypatch):
    rollouts = [
        Rollout(reasoning=" ".join(trace.lines), prompt=examples()[at // 2].prompt)
        for at, trace in enumerate(examples()[:12])
    ]
    rollouts[3:3] = [Rollout(reasoning="")] * 6 + [Rollout(reasoning="We are given 3 hens.")]
    monkeypatch.setattr(roles_module, "_ROLLOUTS_A_BATCH", 3)
    assert roles_of(rollouts) == [roles_of([rollout])[0] for rollout in rollouts]


def test_a_sentence_restates_only_its_own_prompt():
    told = "The ferry leaves the northern harbour at dawn with forty passengers."
    reasoning = f"Hmm. Let me think. The tide turns at noon. {told} So it arrives. It is late."
    own, other = roles_of(
        [
            Rollout(reasoning=reasoning, prompt=f"{told} When does it arrive?"),
            Rollout(reasoning=reasoning, prompt="Name a red fruit."),
        ]
    )
    assert (own[3], other[3]) == ("restatement", "work")


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.text(max_size=40), st.none() | st.text(max_size=9)), min_size=1))
def test_every_step_of_any_text_gets_a_role(pairs):
    rollouts = [Rollout(reasoning=reasoning, prompt=prompt) for reasoning, prompt in pairs]
    steps = split_all(rollouts, "chunks").wordings.lengths.tolist()
    assert [len(roles) for roles in roles_of(rollouts)] == steps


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
