"""A web server on loopback that answers as each test tells it to, and remembers what it was asked."""

import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import ClassVar
from urllib.parse import parse_qsl, urlsplit

HTML = "text/html; charset=utf-8"


@dataclass
class Seen:
    method: str
    target: str
    headers: Message
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))


class Exchange(BaseHTTPRequestHandler):
    """What a route's function is given: `seen` is the request, and `reply` or `wfile` answers it."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def reply(self, body=b"", content_type=HTML, status=200, headers=()):
        if isinstance(body, dict | list):
            body, content_type = json.dumps(body), "application/json" if content_type == HTML else content_type
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        fields = {"Content-Type": content_type, "Content-Length": len(body)} | dict(headers)
        for name, value in fields.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def stall(self):
        """Answers nothing, and returns when the caller hangs up."""
        self.close_connection = True
        self.connection.settimeout(60)
        self.rfile.read(1)

    def handle(self):
        with suppress(OSError):
            super().handle()

    def route(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.seen = Seen(self.command, self.path, self.headers, body)
        self.server.requests.append(self.seen)
        self.server.routes.get(self.seen.path, lambda exchange: exchange.reply("Not found", status=404))(self)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_OPTIONS = route

    def log_message(self, *args):
        pass


class Origin(ThreadingHTTPServer):
    request_queue_size = 512
    # A service that tests share remembers pages by URL, so no two origins may have one port.
    used_ports: ClassVar = set()

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Exchange)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.port = self.server_address[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.routes = {}
        self.requests = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def server_bind(self):
        super().server_bind()
        while self.server_port in self.used_ports:
            self.socket.close()
            self.socket, self.server_address = socket.socket(), ("127.0.0.1", 0)
            super().server_bind()
        self.used_ports.add(self.server_port)

    def on(self, path, handler):
        """Routes a path to a function of the `Exchange`, and returns its URL."""
        self.routes[path] = handler
        return self.url + path

    def serve(self, path, body=b"", content_type=HTML, status=200, headers=()):
        return self.on(path, lambda exchange: exchange.reply(body, content_type, status, headers))

    def redirect(self, path, location, status=302, headers=()):
        return self.serve(path, status=status, headers={"Location": location} | dict(headers))

    def __exit__(self, *args):
        self.shutdown()
        self.server_close()
