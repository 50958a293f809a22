"""Real chat templates, as the trl package ships them: a prefix lands where its rollout wrote it."""

from importlib.metadata import distribution
from pathlib import Path

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from cotgraph.errors import InputError
from cotgraph.llm.keys import Address
from cotgraph.sampling.continuations import choose_continuer
from cotgraph.sampling.settings import measured_on
from tests.files import rows_of
from tests.llm.stand_in import Raw, completion
from tests.sampling.test_resample import PLAIN, continuing_with
from tests.sampling.test_resample import out as out
from tests.sampling.test_resample import resample as resample

TEMPLATES = Path(distribution("trl").locate_file("trl/chat_templates"))
LOCAL = Address("http://127.0.0.1:1/v1", None)


@pytest.fixture
def folder_of(tmp_path):
    """A model's folder with a real template, and a tokenizer that makes a token of each word."""

    def make(name):
        words = Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))
        words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        tokenizer = PreTrainedTokenizerFast(
            tokenizer_object=words, bos_token="<s>", eos_token="</s>"
        )
        tokenizer.chat_template = (TEMPLATES / f"{name}.jinja").read_text("utf-8")
        tokenizer.save_pretrained(tmp_path / name)
        return str(tmp_path / name)

    return make


@pytest.mark.parametrize(
    ("name", "ending", "switch"),
    [
        ("qwen3", "assistant\n<think>\nSo", ""),
        ("qwen3_5_think", "assistant\n<think>\nSo", ""),
        ("qwen3_5_nothink", "assistant\n<think>\nSo", ""),
        ("glm4moe", "<|assistant|>\n<think>So", ""),
        ("glm5", "<|assistant|><think>So", ""),
        ("gptoss", "<|start|>assistant<|channel|>analysis<|message|>So", ""),
        ("deepseek_r1_distill", "<｜Assistant｜><think>\nSo", ""),
        ("deepseekv3_v5", "<｜Assistant｜><think>So", ""),
        ("gemma4", "<|turn>model\n<|channel>thought\nSo", "<|think|>"),
        ("gemma4_v10", "<|turn>model\n<|channel>thought\nSo", "<|think|>"),
        ("laguna", "<assistant>\n<think>So", ""),
        ("mistral_medium_3_5", "[/INST][THINK]So", '"reasoning_effort": "high"'),
        ("nemotron_3_nano", "assistant\n<think>\nSo", ""),
    ],
)
def test_a_completion_goes_on_inside_the_reasoning(folder_of, name, ending, switch):
    continuer = choose_continuer(LOCAL, "m", "auto", folder_of(name), {})
    continuer.require_reasoning()
    prompt = continuer.request("2+2?", "So", True).body["prompt"]
    assert prompt.endswith(ending)
    assert switch in prompt


@pytest.mark.parametrize("name", ["qwen3", "qwen3_5_think", "glm4moe", "glm5"])
def test_a_response_goes_on_outside_the_reasoning(folder_of, name):
    continuer = choose_continuer(LOCAL, "m", "auto", folder_of(name), {})
    request = continuer.request("2+2?", "So", False)
    assert request.body["prompt"].removesuffix("So").rstrip().endswith("</think>")
    assert request.opener == ""


@pytest.mark.parametrize(
    "name", ["qwen3", "qwen3_5_think", "glm4moe", "glm5", "gptoss", "deepseekv3_v5", "gemma4"]
)
def test_a_prefill_outside_the_reasoning_is_refused_unpaid(serve, resample, folder_of, name):
    server = serve(continuing_with("</think>Answer: 4"))
    refused = resample(server, "--via", "prefill", "--template", folder_of(name))
    assert (refused.status, server.requests) == (2, [])
    assert "outside the reasoning" in refused.err


def test_a_prefill_inside_the_reasoning_is_sent_with_thinking_on(folder_of):
    continuer = choose_continuer(LOCAL, "m", "prefill", folder_of("minicpm5"), {})
    continuer.require_reasoning()
    body = continuer.request("2+2?", "So", True).body
    assert body["chat_template_kwargs"] == {"enable_thinking": True}
    assert body["messages"][-1]["content"] == "<think>\nSo"


@pytest.mark.parametrize("model", ["qwen/qwen3-32b", "z-ai/glm-4.5", "openai/gpt-oss-120b"])
def test_openrouters_default_is_refused_for_these_models(model):
    """This only chooses: no request goes to the address."""
    address = Address("https://openrouter.ai/api/v1", None)
    continuer = choose_continuer(address, model, "auto", None, {"provider": {"only": ["a"]}})
    with pytest.raises(InputError, match="outside the reasoning"):
        continuer.require_reasoning()


@pytest.mark.parametrize("name", ["muse_spark", "inkling"])
def test_reasoning_with_unknown_marks_is_refused(folder_of, name):
    with pytest.raises(InputError, match="cannot tell from its response"):
        choose_continuer(LOCAL, "m", "auto", folder_of(name), {}).require_reasoning()


def test_reasoning_is_not_continued_with_thinking_off(serve, resample):
    server = serve(continuing_with("</think>Answer: 4"))
    closed = resample(server, head="{prompt}<think>\n\n</think>\n\n")
    off = resample(server, "--extra", '{"chat_template_kwargs": {"enable_thinking": false}}')
    assert "closes the reasoning" in closed.err
    assert "turns enable_thinking off" in off.err
    assert server.requests == []


def test_the_file_records_what_was_measured(serve, resample, out, folder_of):
    folder = folder_of("qwen3_5_nothink")
    server = serve(continuing_with("</think>Answer: 4"))
    assert resample(server, "--template", folder, "--temperature", 0.6).status == 0
    assert measured_on(rows_of(out)[0]["settings"]) == {
        "model": "m",
        "via": "completion",
        "template": folder,
        "thinking": True,
        "temperature": 0.6,
    }


@pytest.mark.parametrize("has_tokenizer", [True, False])
@pytest.mark.parametrize(
    "refusal",
    [
        "This model's maximum context length is 300 tokens. However, you requested more.",
        "Requested token count exceeds the model's maximum context length of 300 tokens.",
    ],
)
def test_the_token_limit_fits_the_context(serve, resample, out, folder_of, refusal, has_tokenizer):
    def respond(body):
        read = len(body["prompt"].split())
        if read + body["max_tokens"] > 300:
            return Raw(400, {"error": {"message": refusal}})
        return {**completion("</think>Answer: 4"), "usage": {"prompt_tokens": read}}

    server = serve(continuing_with(respond))
    template = ("--template", folder_of("qwen3")) if has_tokenizer else ()
    result = resample(server, *template, "--prefixes", 2, "-n", 10, "--concurrency", 1)
    assert [row["resamples"] for row in result.rows] == [10, 10]
    limits = [body["max_tokens"] for body in server.bodies if "seed" in body]
    assert len(limits) == 21
    assert all(270 < limit < 300 for limit in limits[1:])


def test_with_no_tokenizer_a_prefix_still_counts_against_its_rollouts_limit(serve, resample):
    server = serve(continuing_with(" Yes."))
    rollout = {**PLAIN, "max_tokens": 30, "completion_tokens": 6}
    assert resample(server, rollouts=[rollout]).status == 0
    assert server.bodies[1]["max_tokens"] == 24
