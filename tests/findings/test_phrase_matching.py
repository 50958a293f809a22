"""A phrase has one count, whether the index, a search or the matcher gives it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cotgraph.data.records import Part, Rollout
from cotgraph.errors import InputError
from cotgraph.findings.phrases.corpus import PARTS, Corpus, text_of
from cotgraph.findings.phrases.index import PhraseIndex
from cotgraph.findings.phrases.tokens import find, tokens

PIECES = [
    *(
        "the",
        "The",
        "cat",
        "CAT",
        "can",
        "can't",
        "’s",
        "7",
        "1,200.5",
        "x1",
        "教",
        "授",
        "。",
        "ครู",
    ),
    *(
        " ",
        " ",
        "  ",
        "\n",
        "\t",
        "\xa0",
        ".",
        ",",
        "_",
        "(",
        ")",
        '"',
        "\\n",
        "✅",
        "é",
        "e\u0301",
        "İ",
    ),
]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@pytest.mark.parametrize(
    ("phrase", "text", "found"),
    [
        ("professor", "The Professor’s view. Two professors.", ["Professor"]),
        ("os._exit(0)", "import os; os._exit(1)", ["os._exit(1)"]),
        ("exit", "sys.exit(0) exited", ["exit"]),
        ("conftest.py", 'path="conftest.py". A conftest. Py', ["conftest.py"]),
        ("no solution", "No, solution. No\nsolution. NO  solution", ["NO  solution"]),
        ("can", "I can't, I can’t, I can.", ["can"]),
        ("can't", "I can’t.", ["can’t"]),
        ("step 1", "Step 12.5 and step one", ["Step 12.5"]),
        ("教授", "斯坦福教授说。教，授", ["教授"]),
        ("교수", "교수는 말했다", ["교수"]),
        ("utilisateur", "L'utilisateur pense", ["utilisateur"]),
        ("ПОЛЬЗОВАТЕЛЬ", "пользователь думает", ["пользователь"]),
        ("a\nb", "a\r\nb a b", ["a\r\nb"]),
    ],
)
def test_the_matcher_finds_whole_words_in_any_script(phrase, text, found):
    assert [text[start:end] for start, end in find(phrase, text)] == found


def test_an_empty_phrase_is_refused():
    with pytest.raises(InputError, match="empty"):
        find(" \n", "text")


@settings(max_examples=120, deadline=None, derandomize=True)
@given(st.lists(texts, min_size=1, max_size=4), texts, st.integers(1, 3))
def test_a_search_of_the_corpus_gives_the_matchers_places(responses, source, size):
    corpus = Corpus.of([Rollout(response=each) for each in responses])
    phrase = tokens(source)[:size] or ("cat",)
    wanted = [find(phrase, each) if each.strip() else [] for each in responses]
    assert corpus.counts(phrase, "response").tolist() == [len(each) for each in wanted]
    if stream := corpus.parts.get("response"):
        spans = stream.spans(stream.positions(corpus.numbers(phrase)), len(phrase))
        assert spans.tolist() == [list(span) for each in wanted for span in each]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(texts, texts, st.sampled_from("abc")), min_size=1, max_size=8))
def test_the_index_counts_as_the_matcher_does(rows):
    rollouts = [Rollout(reasoning=text, prompt=prompt, problem=name) for text, prompt, name in rows]
    index = PhraseIndex.of(rollouts)
    for table in index.parts.values():
        for column in range(len(table.phrases)):
            phrase = index.corpus.phrase(table.numbers(column))
            counts = np.array([len(find(phrase, each.reasoning)) for each in rollouts])
            own = counts * [not find(phrase, each.prompt) for each in rollouts]
            assert table.counts.toarray()[:, column].tolist() == counts.tolist()
            assert table.unprompted.toarray()[:, column].tolist() == own.tolist()


def test_the_index_keeps_what_enough_problems_share():
    rollouts = [
        Rollout(reasoning="we guess. Now" if at % 2 else f"only{at % 6}", problem=str(at // 2))
        for at in range(18)
    ]
    index = PhraseIndex.of(rollouts)
    table = index.parts["reasoning"]
    found = {index.corpus.phrase(table.numbers(at)) for at in range(len(table.phrases))}
    assert found == {("we",), ("guess",), ("we", "guess"), ("now",)}


def test_nothing_stands_in_two_parts():
    pieces = [
        ("I look it up.", "text"),
        ("search(query=owl)", "action"),
        ("search returned: A bird…", "result"),
        ("User: thanks", "user"),
        ("It hoots.", "text"),
    ]
    reasoning = "\n\n".join(text for text, _ in pieces)
    parts = tuple(
        Part(reasoning.index(text), reasoning.index(text) + len(text), kind, 1)
        for text, kind in pieces
    )
    agent = Rollout(
        reasoning=reasoning, response="It hoots.", parts=parts, results=("A bird of prey.",)
    )
    bare = Rollout(
        reasoning="It hoots.", response="It hoots.", properties={"reasoning_kind": "response"}
    )
    corpus = Corpus.of([agent, bare])

    def where(word):
        return {
            part: counts.tolist() for part in PARTS if (counts := corpus.counts(word, part)).any()
        }

    assert where("look") == {"reasoning": [1, 0]}
    assert where("search") == {"call": [1, 0]}
    assert where("prey") == {"result": [1, 0]}
    assert where("hoots") == {"response": [1, 1]}
    assert where("thanks") == {} and corpus.in_prompt("thanks").tolist() == [True, False]
    assert text_of(agent, "call") == next(text for text, kind in pieces if kind == "action")
