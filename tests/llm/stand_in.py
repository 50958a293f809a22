"""A local stand-in for an OpenAI-compatible server.

    with StandIn(lambda body: "The answer is 4.") as server:
        ChatClient("any", Endpoint(base_url=server.url))

The function gets a request's body. It returns a text (the reply of a chat or of a raw completion),
a list of vectors (embeddings), a dictionary (the whole body) or a `Raw` reply.
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"prompt_tokens": 11, "completion_tokens": 1}


@dataclass
class Raw:
    status: int
    body: object = field(default_factory=lambda: {"error": {"message": "Something broke."}})
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: dict
    body: dict


def chat(content, finish_reason="stop", **message):
    choice = {"message": {"role": "assistant", "content": content, **message}}
    return {"choices": [{"index": 0, "finish_reason": finish_reason, **choice}], "usage": USAGE}


def completion(text, finish_reason="stop"):
    return {"choices": [{"index": 0, "finish_reason": finish_reason, "text": text}], "usage": USAGE}


def in_turn(*replies):
    """A function that gives these replies one after another, and then the last for ever."""
    waiting = list(replies)

    def respond(body):
        reply = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        return reply(body) if callable(reply) else reply

    return respond


class StandIn:
    def __init__(self, respond):
        self.respond = respond
        self.requests = []
        self.closed = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    @property
    def bodies(self):
        return [request.body for request in self.requests]

    def hang(self, body):
        """Give no reply for as long as the server runs."""
        self.closed.wait()
        return Raw(500)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        stand_in = self.server.stand_in
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        stand_in.requests.append(Request(self.path, headers, body))
        reply = _as_raw(stand_in.respond(body), body)
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        with suppress(ConnectionError):  # The client may have timed out, or been killed.
            self.send_response(reply.status)
            plain = {"content-type": "application/json", "content-length": len(data)}
            for name, value in {**plain, **reply.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass


def _as_raw(reply, body):
    if isinstance(reply, str):
        reply = chat(reply) if "messages" in body else completion(reply)
    if isinstance(reply, list):
        reply = {"data": [{"index": at, "embedding": row} for at, row in enumerate(reply)]}
    return reply if isinstance(reply, Raw) else Raw(200, reply)
