"""HTTP on loopback, for a function from a request to a reply."""

import json
import sys
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.support.github.wire import DROPPED, TIMEOUT, Request


class Listener(ThreadingHTTPServer):
    def __init__(self, answer, crashes):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.crashes = answer, crashes
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        # Tests kill the client on purpose.
        if not isinstance(sys.exception(), ConnectionError):
            self.crashes.append(traceback.format_exc())


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def serve(self):
        url = urlsplit(self.path)
        # An escaped slash is part of a name, as in that of a branch.
        path = unquote(url.path.replace("%2F", "%252F"))
        headers = {name.lower(): value for name, value in self.headers.items()}
        query = dict(parse_qsl(url.query))
        reply = self.server.answer(Request(self.command, path, query, headers, self._read(headers)))
        if reply is TIMEOUT:
            self.rfile.read(1)
        elif reply is not DROPPED:
            self._send(reply)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = serve

    def _read(self, headers):
        if headers.get("transfer-encoding") != "chunked":
            return self._exactly(int(headers.get("content-length", 0)))
        chunks = []
        while not chunks or chunks[-1]:
            chunks.append(self._exactly(int(self.rfile.readline() or b"0", 16) + 2)[:-2])
        return b"".join(chunks)

    def _exactly(self, size):
        if len(data := self.rfile.read(size)) < size:
            raise ConnectionAbortedError
        return data

    def _send(self, reply):
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (headers | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        """`StandIn.requests` is the log."""
