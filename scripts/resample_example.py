"""Test the bundled example's findings for cause, with the model that wrote its rollouts.

Run from the repository root:  python scripts/resample_example.py
It serves SmolLM2-360M-Instruct on loopback, in batches, and runs `confirm` and `pivot` against it.
"""

import json
import queue
import threading
import time
from concurrent.futures import Future
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import torch
from make_example import MAX_TOKENS, MODELS, TEMPERATURE, TOP_K
from transformers import AutoModelForCausalLM, AutoTokenizer

import cotgraph
from cotgraph import example

BATCH = 64
CONFIRM_CALLS = 200
PIVOT_CALLS = 200
waiting = queue.Queue()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        reply = Future()
        waiting.put((json.loads(self.rfile.read(int(self.headers["content-length"]))), reply))
        data = json.dumps({"choices": [reply.result()]}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 2 * BATCH


@torch.inference_mode()
def serve():
    tokenizer = AutoTokenizer.from_pretrained(MODELS[0], padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(MODELS[0], dtype=torch.bfloat16)
    while batch := [waiting.get()]:
        time.sleep(0.5)
        batch += [waiting.get() for _ in range(waiting.qsize())]
        torch.manual_seed(batch[0][0].get("seed", 0))
        prompts = sorted({body["prompt"] for body, _ in batch})
        encoded = tokenizer(prompts, padding=True, add_special_tokens=False, return_tensors="pt")
        tokens = encoded["input_ids"]
        mask = encoded["attention_mask"]
        places = (mask.cumsum(1) - 1).clamp(min=0)
        cache = model(
            tokens[:, :-1], mask[:, :-1], places[:, :-1], logits_to_keep=1
        ).past_key_values
        cache.batch_select_indices(
            own := torch.tensor([prompts.index(b["prompt"]) for b, _ in batch])
        )
        tokens = tokens[own, -1:]
        mask = mask[own]
        running = [(body, reply, []) for body, reply in batch]
        while running:
            places = mask.sum(1, keepdim=True) - 1
            out = model(tokens, mask, places, past_key_values=cache, logits_to_keep=1)
            top = out.logits[:, -1].float().topk(TOP_K)
            heat = torch.tensor([[max(body["temperature"], 1e-4)] for body, _, _ in running])
            tokens = top.indices.gather(1, (top.values / heat).softmax(1).multinomial(1))
            for (body, reply, written), [token] in zip(running, tokens.tolist(), strict=True):
                written.append(token)
                if (ended := token == tokenizer.eos_token_id) or len(written) >= body["max_tokens"]:
                    text = tokenizer.decode(written, skip_special_tokens=True)
                    reply.set_result({"text": text, "finish_reason": "stop" if ended else "length"})
            rows = [at for at, each in enumerate(running) if not each[1].done()]
            cache = out.past_key_values
            if 0 < len(rows) < len(running):
                cache.batch_select_indices(torch.tensor(rows))
            running = [running[at] for at in rows]
            tokens = tokens[rows]
            mask = torch.cat([mask[rows], torch.ones_like(tokens)], 1)


def main():
    server = Server(("127.0.0.1", 0), Handler)
    for work in (serve, server.serve_forever):
        threading.Thread(target=work, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/v1"
    name = MODELS[0].split("/")[1]
    how = {
        "model": name,
        "template": MODELS[0],
        "sampling": cotgraph.Sampling(temperature=TEMPERATURE, max_tokens=MAX_TOKENS),
        "endpoint": cotgraph.Endpoint(base_url=url, concurrency=BATCH, timeout=900),
    }
    with cotgraph.connect() as workspace:
        graph = workspace.example()
        for idea, out in zip(graph.why()["idea"], example.CONFIRMED, strict=False):
            print(*graph.confirm(idea, budget=CONFIRM_CALLS, out=out, **how)["finding"], flush=True)
        rollouts = graph.traces(where={"model": name}).rollouts
        firsts = [
            rollouts[rollouts["correct"].eq(right)]["ordinal"].iloc[0] for right in (False, True)
        ]
        for ordinal, out in zip(firsts, example.PIVOTS, strict=True):
            found = graph.pivot(int(ordinal), budget=PIVOT_CALLS, out=out, **how)
            print(f"Rollout {ordinal}:", *found["finding"], sep="\n", flush=True)


if __name__ == "__main__":
    main()
