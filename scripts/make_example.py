"""Sample the bundled example: one word problem, answered many times by two small models.

Run from the repository root:  python scripts/make_example.py
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODELS = ["HuggingFaceTB/SmolLM2-360M-Instruct", "HuggingFaceTB/SmolLM2-135M-Instruct"]
PROMPT = (
    "A florist makes 3 bouquets. Each bouquet has 5 roses and 2 tulips. "
    "How many flowers does the florist use in all? Think step by step."
)
EXPECTED = "21"
TEMPERATURE = 0.7
TOP_K = 50
MAX_TOKENS = 300
BATCH = 30


def sample(name: str, count: int) -> Iterator[dict[str, object]]:
    """Yield `count` rollouts of one model, none filtered out."""
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    inputs = tokenizer.apply_chat_template(
        [{"role": "user", "content": PROMPT}], add_generation_prompt=True, return_tensors="pt"
    )
    short_name = name.split("/")[1]
    for first in range(0, count, BATCH):
        torch.manual_seed(first)
        replies = model.generate(
            **inputs,
            do_sample=True,
            temperature=TEMPERATURE,
            top_k=TOP_K,
            max_new_tokens=MAX_TOKENS,
            num_return_sequences=min(BATCH, count - first),
        )[:, inputs["input_ids"].shape[1] :]
        for number, tokens in enumerate(replies, start=first):
            yield {
                "id": f"{short_name.split('-')[1]}-{number:03}",
                "problem": "florist",
                "prompt": PROMPT,
                "model": short_name,
                "response": tokenizer.decode(tokens, skip_special_tokens=True),
                "expected": EXPECTED,
                "finish_reason": "stop" if tokenizer.eos_token_id in tokens else "length",
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-n", type=int, default=150, help="rollouts for each model")
    parser.add_argument("--out", type=Path, default=Path("cotgraph/example/florist.jsonl"))
    options = parser.parse_args()
    with options.out.open("w", encoding="utf-8") as file:
        for name in MODELS:
            for rollout in sample(name, options.n):
                print(json.dumps(rollout, ensure_ascii=False), file=file, flush=True)


if __name__ == "__main__":
    main()
