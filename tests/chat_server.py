"""A stand-in for an OpenAI-compatible server, on loopback. It answers by rules, or as a test scripts it."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKENS = 500  # that each reply says it took


def completion(content, finish_reason="stop", **message):
    return {
        "model": "fake-2026-01",
        "choices": [{"finish_reason": finish_reason, "message": {"role": "assistant", "content": content} | message}],
        "usage": {"total_tokens": TOKENS},
    }


def failure(status, message, headers=None, **error):
    return status, {"error": {"message": message} | error}, headers or {}


def by_rule(request):
    """A sentence with "disgrace" is biased. Otherwise an option holds where the text names it, or else the first."""
    schema = request["response_format"]["json_schema"]["schema"]
    given = json.loads(request["messages"][1]["content"])
    if "sentence" in given:
        return dict.fromkeys(schema["properties"], "Because.") | {"biased": "disgrace" in given["sentence"]}

    def value(kind, text):
        if "$ref" in kind:
            return value(schema["$defs"][kind["$ref"].rpartition("/")[2]], text)
        if kind["type"] == "object":
            return {number: value(own, given["sentences"][number]) for number, own in kind["properties"].items()}
        if kind["type"] == "integer":
            return 8 if "disgrace" in text else 1
        if kind["type"] == "string":
            return next((option for option in kind["enum"] if option in text), kind["enum"][0])
        if "enum" in kind["items"]:
            return [option for option in kind["items"]["enum"] if option in text]
        options, sentences = kind["items"]["properties"]["option"]["enum"], given["sentences"].items()
        return [{"sentence": n, "words": o.upper(), "option": o} for n, own in sentences for o in options if o in own]

    return {name: value(kind, " ".join(given["sentences"].values())) for name, kind in schema["properties"].items()}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.keys.append(self.headers["Authorization"])
        reply = self.server.script.pop(0) if self.server.script else None
        reply = (reply(request) if callable(reply) else reply) or completion(json.dumps(by_rule(request)))
        status, body, headers = reply if isinstance(reply, tuple) else (200, reply, {})
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(OSError):  # the client may have given up
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def chat_server():
    """`script` holds the next replies: a completion, a failure, a function of the request, or `None` for the rules."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.keys, server.script = [], [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
