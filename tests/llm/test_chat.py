import json
import threading

import pytest
from pydantic import BaseModel

from cotgraph.errors import ModelError
from cotgraph.llm.client import ChatClient
from cotgraph.llm.endpoint import CallLimitReached, DryRun, Endpoint
from tests.llm.stand_in import Raw, chat, in_turn


class Word(BaseModel):
    word: str


def first_word(body):
    return json.dumps({"word": body["messages"][0]["content"].split()[0]})


def ask(server, prompts, *, model="m", repeat=0, check=None, **endpoint):
    client = ChatClient(model, Endpoint(base_url=server.url, **endpoint))
    answers = client.ask_many(prompts, Word, title="Asking", repeat=repeat, check=check)
    return [answer.word for answer in answers]


def test_answers_keep_their_order_and_each_is_paid_for_once(serve):
    server = serve(first_word)
    assert ask(server, ["a", "b", "a", "c"]) == ["a", "b", "a", "c"]
    assert ask(server, ["c", "b"]) == ["c", "b"]
    assert len(server.requests) == 3


def test_another_repeat_model_or_address_is_another_call(serve):
    server, other = serve(first_word), serve(first_word)
    ask(server, ["a", "a"], repeat=[0, 1])
    ask(server, ["a"], repeat=1)
    ask(server, ["a"], model="n")
    ask(other, ["a"])
    assert (len(server.requests), len(other.requests)) == (3, 1)


def test_as_many_calls_run_at_once_as_allowed_and_no_more(serve):
    together, room = threading.Barrier(3, timeout=60), threading.Semaphore(3)

    def respond(body):
        if not room.acquire(blocking=False):
            return Raw(400)
        together.wait()
        room.release()
        return first_word(body)

    server = serve(respond)
    assert ask(server, list("abcdef"), concurrency=3, retries=0) == list("abcdef")
    assert len(server.requests) == 6


@pytest.mark.parametrize(
    "text",
    [
        'Sure!\n```json\n{"word": "a"}\n```',
        '<think>Perhaps {"word": "b"}.</think>{"word": "a"}',
        'In the {usual} form {"word": "..."}, it is {"word": "a"}',
    ],
)
def test_the_answer_is_found_among_other_text(serve, text):
    assert ask(serve(lambda body: text), ["x"]) == ["a"]


@pytest.mark.parametrize(
    "bad",
    [
        "No idea.",
        '{"word": 3}',
        chat('{"word": "b"} but wait', "length"),
        chat(None, reasoning='{"word": "b"}'),
    ],
)
def test_an_unreadable_reply_is_retried_then_reported_and_never_cached(serve, bad):
    server = serve(lambda body: first_word(body) if "good" in str(body) else bad)
    with pytest.raises(ModelError, match=r"cannot be used(?s:.*)1 of 2 replies"):
        ask(server, ["bad", "good"])
    assert len(server.requests) == 4
    server.respond = first_word
    assert ask(server, ["bad", "good"]) == ["bad", "good"]
    assert len(server.requests) == 5


def test_an_answer_that_fails_the_check_goes_back_with_the_reason(serve):
    def check(position, answer):
        if answer.word != ["a", "b"][position]:
            raise ValueError("copy the first word")

    server = serve(in_turn(first_word, '{"word": "z"}', first_word))
    assert ask(server, ["a", "b"], check=check, concurrency=1) == ["a", "b"]
    assert "copy the first word" in server.bodies[2]["messages"][0]["content"]


def test_a_server_without_json_schema_is_offered_it_once(serve):
    server = serve(lambda body: Raw(400) if "response_format" in body else first_word(body))
    assert ask(server, ["a", "b"], concurrency=1) == ["a", "b"]
    assert ["response_format" in body for body in server.bodies] == [True, False, False]
    assert '"word"' in server.bodies[1]["messages"][0]["content"]


def test_a_dry_run_counts_new_and_cached_calls_apart(serve):
    server = serve(first_word)
    ask(server, ["a"])
    with pytest.raises(DryRun) as stop:
        ask(server, ["a", "b " * 2000, "c", "c"], dry_run=True)
    assert (stop.value.calls, stop.value.kept, len(server.requests)) == (2, 1, 1)
    assert 1000 < stop.value.input_tokens < 1200


def test_the_limit_on_calls_keeps_what_was_paid_for(serve):
    server = serve(first_word)
    with pytest.raises(CallLimitReached, match="3 of 5"):
        ask(server, list("abcde"), max_calls=3)
    assert ask(server, list("abcde"), max_calls=2) == list("abcde")
    assert len(server.requests) == 5


def test_a_server_that_is_down_is_not_asked_for_every_prompt(serve):
    server = serve(lambda body: Raw(503))
    with pytest.raises(ModelError, match="503"):
        ask(server, [str(number) for number in range(100)], concurrency=1, retries=1)
    assert len(server.requests) == 10
