import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from cotgraph.data.arrays import RaggedArray
from cotgraph.ingest.themes import theme_level
from cotgraph.ingest.themes.key_phrases import phrases_in


def themes_of(theme_of_text, paths, names=None):
    paths = RaggedArray.of(paths)
    uses = np.bincount(paths.items)
    clusters = pd.DataFrame(
        {"text": list(theme_of_text), "role": "work", "steps": uses, "rollouts": uses}
    )
    labels = np.array(list(theme_of_text.values()))
    return theme_level(paths, clusters, labels, 1, names or {}).nodes


SCENARIOS = {
    "So Scenario 1 is wrong.": 0,
    "Scenario 1 is not wrong, and is acceptable.": 0,
    "The hospital visit took 3 hours.": 1,
}


def test_a_theme_is_named_for_its_topic_and_not_for_its_commonest_verdict():
    nodes = themes_of(SCENARIOS, [[0, 2]] * 9 + [[1, 2]])
    assert nodes["label"][0] == "scenario 1"
    assert nodes["examples"][0][0] == "So Scenario 1 is wrong."
    assert "hospital visit" in nodes["label"][1] and "3" not in nodes["label"][1]


def test_a_name_holds_no_phrase_that_most_of_the_themes_rollouts_never_use():
    texts = {
        "The professor favours the veto.": 0,
        "Why would the professor say so?": 0,
        "I lean to the veto.": 0,
        "A treaty needs the Senate.": 1,
    }
    theme = themes_of(texts, [[0, 1, 1, 1, 1, 3]] * 4 + [[2, 3]] * 6).iloc[0]
    assert "veto" in theme["label"] and "professor" not in theme["label"]
    assert "professor" in theme["keywords"][0]


def test_a_users_own_name_stays():
    nodes = themes_of(SCENARIOS, [[0, 1, 2]], {1: "The visit is long."})
    assert (nodes["label"][1], nodes["named"].tolist()) == ("The visit is long.", [False, True])


def test_formulas_and_options_are_topics_in_one_spelling():
    assert "a^3+b^3" in phrases_in("So $a^3 + b^3 = 133$.")
    assert phrases_in("Option B is right.") == phrases_in("Not option B.") == ["option B"]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.text(min_size=1, max_size=30), min_size=1, max_size=4, unique=True))
def test_a_theme_of_any_text_has_a_name_and_an_example(texts):
    nodes = themes_of({text: at % 2 for at, text in enumerate(texts)}, [range(len(texts))])
    assert nodes["label"].map(len).all() and nodes["examples"].map(len).all()
