"""A scripted model server on loopback, and the real agent CLIs pointed at it.

It speaks Anthropic Messages, OpenAI Responses and Chat Completions, and Gemini generateContent.
`script(prompt, schema)` gets all the text of a request and the JSON Schema asked for (or None),
whose "title" is the answer type's name (empty under `api:anthropic`). It returns one of:

- a dict or a pydantic model: the answer (a dict needs every field, even those with a default);
- a string: prose;
- `HttpError(status)`, or `Refusal()`;
- a list of `ToolCall`s and strings: the steps of a conversation, one for each of the
  model's turns so far. A string ends a turn, so the steps after it answer the user's next message.
  `Shell(command)` is a call of whichever shell tool the request offers.

    with ModelServer(script) as server:
        server.point("claude", monkeypatch)  # or cli_environment(), for a child process
        open_model("claude").ask(...)

See claude_session.py for a session that writes a real log.
"""

import json
import os
import re
import uuid
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

from tests.support.models import as_text

CLI_FOLDER = Path(__file__).parents[2] / ".tools" / "node_modules" / ".bin"
DUMMY_KEY = "dummy"
# Each agent's shell tool, and the name of its argument.
SHELLS = {"Bash": "command", "exec_command": "cmd", "shell": "command"}
# Of each reply's 100 input tokens, so many come from the prompt cache.
CACHED_TOKENS = 30


@dataclass
class HttpError:
    status: int
    message: str = "scripted failure"


@dataclass
class ToolCall:
    name: str
    input: dict


@dataclass
class Shell:
    command: str


class Refusal:
    """The model declines to answer, in its provider's way."""


def find(value, *keys):
    """Every value under one of the keys, at any depth, in order."""
    if isinstance(value, dict):
        for key, inner in value.items():
            if key in keys:
                yield inner
            yield from find(inner, *keys)
    elif isinstance(value, list):
        for inner in value:
            yield from find(inner, *keys)


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        order = ("system", "instructions", "systemInstruction", "messages", "input", "contents")
        parts = [{"text": self.body.get(key)} for key in order]
        return "\n".join(text for text in find(parts, "text", "content") if isinstance(text, str))

    @property
    def tools(self):
        offered = list(find(self.body, "tools"))
        return [name for name in find(offered, "name") if isinstance(name, str)]

    def step(self, steps):
        """The step of a conversation that is next."""
        turns = sum(
            each.get("role") in ("assistant", "model") or each.get("type", "").endswith("_call")
            for each in self.body.get("messages") or self.body.get("input") or self.body["contents"]
        )
        step = steps[turns] if turns < len(steps) else "Done."
        if not isinstance(step, Shell):
            return step
        name = next(name for name in SHELLS if name in self.tools)
        return ToolCall(name, {SHELLS[name]: step.command})

    @property
    def schema(self):
        tools = self.body.get("tools") or []
        sent = [tool["input_schema"] for tool in tools if tool.get("name") == "StructuredOutput"]
        sent += find({**self.body, "tools": None}, "schema", "responseJsonSchema")
        # Gemini's CLI takes no schema, so there it is the last JSON block of the prompt.
        written = re.findall(r'^```json\n(\{.*"properties".*\})$', self.prompt, re.M)
        if not sent and not written:
            return None
        # OpenAI's name for a schema travels beside it.
        named = find([self.body.get("response_format"), self.body.get("text")], "name")
        return {"title": next(named, "")} | (sent[0] if sent else json.loads(written[-1]))


class ModelServer(ThreadingHTTPServer):
    """Use it in a `with`. `requests` holds every request for a model's answer."""

    def __init__(self, script=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def environment(self):
        """The variables that point every provider's SDK here."""
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OLLAMA_BASE_URL": f"{self.url}/v1",
            "GOOGLE_GEMINI_BASE_URL": self.url,
            **{f"{who}_API_KEY": DUMMY_KEY for who in ("ANTHROPIC", "OPENAI", "CODEX", "GEMINI")},
            # This server refuses to be a proxy, so nothing meant for another host leaves.
            "HTTPS_PROXY": self.url,
            "NO_PROXY": "127.0.0.1",
            # It has no certificates, which a client would take 80 ms to load for each call.
            "SSL_CERT_DIR": str(Path(__file__).parent),
        }

    def cli_environment(self, cli, home):
        """The variables that point the pinned CLI here. It writes its settings in `home`."""
        if not (CLI_FOLDER / cli).exists():
            pytest.skip(f"the {cli} CLI is not installed in .tools")
        for name, text in self._settings().items():
            if name.startswith(f".{cli}/"):
                (home / name).parent.mkdir(exist_ok=True)
                (home / name).write_text(text)
        return self.environment() | {
            "HOME": str(home),
            "PATH": f"{CLI_FOLDER}{os.pathsep}{os.environ['PATH']}",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def point(self, cli, monkeypatch):
        """Point the pinned CLI here for the rest of this test."""
        for name, value in self.cli_environment(cli, Path.home()).items():
            monkeypatch.setenv(name, value)

    def _settings(self):
        return {
            ".codex/config.toml": (
                'model_provider = "scripted"\n[model_providers.scripted]\nname = "scripted"\n'
                f'base_url = "{self.url}/v1"\nenv_key = "CODEX_API_KEY"\nwire_api = "responses"\n'
                "request_max_retries = 0\nstream_max_retries = 0\n"
            ),
            ".gemini/settings.json": json.dumps(
                {"security": {"auth": {"selectedType": "gemini-api-key"}}}
            ),
        }


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        # On this status, Codex turns from a WebSocket to HTTP at once.
        self.protocol_version = "HTTP/1.1"
        self._send(426 if self.headers.get("upgrade") else 404, {})

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        wire = next((wire for end, wire in WIRES.items() if end in self.path), None)
        if wire is None or "count_tokens" in self.path:
            return self._send(404, {})
        request = Request(self.path, dict(self.headers), json.loads(raw))
        self.server.requests.append(request)
        result = self.server.script(request.prompt, request.schema)
        if isinstance(result, HttpError):
            kind = {401: "authentication_error", 400: "invalid_request_error"}
            error = {"type": kind.get(result.status, "api_error"), "message": result.message}
            body = {"type": "error", "error": error | {"code": result.status}}
            return self._send(result.status, body)
        if isinstance(result, list):
            result = request.step(result)
        whole, events = wire(request, result)
        streams = request.body.get("stream") or "stream" in self.path
        return self._send(200, events if streams else whole)

    def _send(self, status, body):
        streams = isinstance(body, list)
        data = ("".join(map(_event, body)) if streams else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("content-type", "text/event-stream" if streams else "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        # A client that timed out has gone.
        with suppress(ConnectionError):
            self.wfile.write(data)


def _event(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def _anthropic(request, step):
    refused = isinstance(step, Refusal)
    step = "I" if refused else step
    if "StructuredOutput" in request.tools and not isinstance(step, str | ToolCall):
        step = ToolCall("StructuredOutput", json.loads(as_text(step)))
    if isinstance(step, ToolCall):
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", **vars(step)}
        empty, stop = block | {"input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.input)}
    else:
        block = {"type": "text", "text": as_text(step)}
        empty, stop = block | {"text": ""}, "refusal" if refused else "end_turn"
        delta = block | {"type": "text_delta"}
    usage = {"input_tokens": 100 - CACHED_TOKENS, "output_tokens": 20}
    usage |= {"cache_read_input_tokens": CACHED_TOKENS}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
    message |= {"model": request.body["model"], "content": [], "stop_reason": None, "usage": usage}
    return message | {"content": [block], "stop_reason": stop}, [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 20}},
        {"type": "message_stop"},
    ]


def _responses(request, answer):
    item = {"type": "message", "id": f"msg_{uuid.uuid4().hex}", "role": "assistant"}
    if isinstance(answer, ToolCall):
        item = {"type": "function_call", "call_id": f"call_{uuid.uuid4().hex}"} | _function(answer)
    elif isinstance(answer, Refusal):
        item["content"] = [{"type": "refusal", "refusal": "I cannot help with that."}]
    else:
        item["content"] = [{"type": "output_text", "text": as_text(answer), "annotations": []}]
    usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
    usage |= {"input_tokens_details": {"cached_tokens": CACHED_TOKENS}}
    whole = {"id": "resp_1", "object": "response", "created_at": 1, "status": "completed"}
    whole |= {"model": request.body["model"], "output": [item], "usage": usage}
    return whole, [
        {"type": "response.created", "response": {"id": "resp_1"}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]


def _chat(request, answer):
    message = {"role": "assistant", "content": None}
    if isinstance(answer, ToolCall):
        call = {"id": f"call_{uuid.uuid4().hex}", "type": "function", "function": _function(answer)}
        message["tool_calls"] = [call]
    elif isinstance(answer, Refusal):
        message["refusal"] = "I cannot help with that."
    else:
        message["content"] = as_text(answer)
    choice = {"index": 0, "finish_reason": "stop"}
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    usage |= {"prompt_tokens_details": {"cached_tokens": CACHED_TOKENS}}
    base = {"id": "chat_1", "created": 1, "model": request.body["model"], "usage": usage}
    return base | {"object": "chat.completion", "choices": [choice | {"message": message}]}, [
        base | {"object": "chat.completion.chunk", "choices": [choice | {"delta": message}]}
    ]


def _function(call):
    return {"name": call.name, "arguments": json.dumps(call.input)}


def _gemini(request, answer):
    candidate = {"finishReason": "SAFETY"}
    if not isinstance(answer, Refusal):
        if isinstance(answer, ToolCall):
            part = {"functionCall": {"name": answer.name, "args": answer.input}}
        else:
            part = {"text": as_text(answer)}
        content = {"role": "model", "parts": [part]}
        candidate = {"content": content, "finishReason": "STOP"}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120}
    usage |= {"cachedContentTokenCount": CACHED_TOKENS}
    whole = {"candidates": [candidate], "usageMetadata": usage}
    return whole, [whole]


WIRES = {
    "/messages": _anthropic,
    "/responses": _responses,
    "/chat/completions": _chat,
    "enerateContent": _gemini,
}
