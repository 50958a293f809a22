"""Any input gives storable rollouts or an InputError. For long: --hypothesis-profile fuzz."""

import json
import math
import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from cotgraph.data.records import STORED_NAMES, Rollout
from cotgraph.errors import InputError
from cotgraph.ingest.grading import grade
from cotgraph.ingest.grading.graders import answer_finder
from cotgraph.ingest.read.rollouts import READ_FIELDS as FIELDS
from cotgraph.llm.replies import parse_replies
from tests.ingest.read.support import rollouts


def glued(pieces):
    return st.lists(st.sampled_from(pieces.split("¦")), max_size=12).map("".join)


PROSE = glued(
    "Answer:¦the answer is ¦\\boxed{¦\\frac{¦\\text{¦{¦}¦(¦)¦$¦\\¦\\(¦\\)¦**¦\n¦ ¦.¦,¦-¦=¦/¦%¦^¦e"
    '¦0¦19¦007¦A¦b¦ or ¦yes¦ſix¦²¦٣¦"¦#¦:¦<answer>¦\x1c¦\u2028¦ million'
)
REPLIES = glued("<think>¦</think>¦analysis¦assistantfinal¦Word ¦ ¦\n¦Answer: word¦\ud83d¦é¦\0")
SHAPES = (
    "choices message content text type role messages error code output done usage custom_id body "
    "result status_code resps doc_id arguments target nodes responses edges step_text_a eval task "
    "metadata data cotgraph graph input_graph finish_reason cot_content request object"
)
NAMES = st.sampled_from([*FIELDS, *SHAPES.split(), "", " model", "Response", "\ud83d"])
WORDS = st.sampled_from(["assistant", "reasoning", "message", "length", "error", "text", "true"])
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | WORDS | REPLIES
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4),
    max_leaves=10,
)
RECORDS = st.dictionaries(NAMES, VALUES, max_size=5)
NUMBERS = st.sampled_from(
    ["19", "19.0", "019", "38/2", "1/3", "0.333333", "50%", "0.5", "50", "Yes"]
)


def read_or_refuse(source):
    try:
        found = rollouts(source, skip_invalid=True, grader="regex:Answer: (word)")
    except InputError:
        return []
    for rollout in found:
        json.dumps(vars(rollout), ensure_ascii=False, allow_nan=False).encode()
        assert rollout.id
        assert not {"", *STORED_NAMES, *FIELDS} & set(rollout.properties)
        numbers = [value for value in rollout.properties.values() if not isinstance(value, str)]
        assert all(
            math.isfinite(n) and (isinstance(n, float) or -(2**63) <= n < 2**63) for n in numbers
        )
    return found


@given(PROSE.filter(str.strip), st.sampled_from([None, "19", "A", "yes", "Paris", "x+1"]))
def test_a_grader_finds_text_or_nothing(response, expected):
    for grader in ("auto", "boxed", "text"):
        found = answer_finder(grader, expected)(response)
        assert found is None or (isinstance(found.answer, str) and found.answer)


@given(st.lists(NUMBERS, max_size=6), st.none() | NUMBERS)
def test_grading_ignores_order_and_changes_nothing_the_second_time(answers, expected):
    given = [Rollout(answer=answer) for answer in answers]
    graded = grade(given, expected)
    assert grade(given[::-1], expected) == graded[::-1]
    assert grade(graded, expected) == graded


@given(RECORDS)
def test_any_body_gives_replies_or_failures(body):
    assert parse_replies(body)


@given(st.lists(RECORDS, max_size=3))
def test_any_records_are_read_or_refused(records):
    found = read_or_refuse(records)
    assert len({(rollout.problem, rollout.key) for rollout in found}) == len(found)


@given(
    glued('response¦seed¦,¦;¦\t¦"¦\n¦\r¦ ¦word¦\0¦\ufeff¦{¦}¦[¦]¦:¦<|start|>¦user<|message|>').map(
        str.encode
    )
    | st.binary(max_size=30),
    st.sampled_from([b"", b"response,seed\n", b"\x1f\x8b", b"PAR1", b"PK\x03\x04"]),
    st.sampled_from([".csv", ".jsonl", ".json", ".txt"]),
)
def test_any_bytes_are_read_or_refused(content, start, suffix):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"runs{suffix}")
        path.write_bytes(start + content)
        assert read_or_refuse(path) == read_or_refuse([path, path])


@given(REPLIES, st.none() | REPLIES, st.dictionaries(NAMES, SCALARS, max_size=4))
def test_an_exported_row_gives_the_identical_rollout(response, reasoning, others):
    found = read_or_refuse({**others, "response": response, "reasoning": reasoning})
    rows = [
        {**{name: getattr(r, name) for name in FIELDS}, **r.properties, "cotgraph": {"steps": []}}
        for r in found
    ]
    assert not found or rollouts(json.loads(json.dumps(rows))) == found
