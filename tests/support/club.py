"""A members' site with a password, perhaps one-time codes, and pages that misuse what a sign-in gives them."""

import base64
import hashlib
import secrets
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl

import pyotp

from tests.support.service import LOOPBACK_ONLY

# A fetch that signs in starts a browser, which takes long on a busy machine.
PATIENT = LOOPBACK_ONLY | {"PORTSIDE_FETCH__TIMEOUT_MS": "80000"}
USER, PASSWORD = "ada", 'Tide&"Time" 9/é'
SEED = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"
FORM = "<form method=post action={}><input name=user><input type=password name=password><button>Sign in</button></form>"
CODE_FIELD = (
    "<p>Enter the code from your app<form method=post action=/code><input name=code><button>Verify</button></form>"
)
CODE_BOXES = f"""<p>Two-step check<form method=post action=/code>{"<input name=code maxlength=1>" * 6}</form>
<script>document.forms[0].lastElementChild.oninput = () => document.forms[0].submit()</script>"""
CONFIRM = "<form method=post>Confirm password <input type=password name=password><button>{}</button></form>"


class Club:
    """`prompt` is the page that asks for a code. `sessions` holds the cookies that are valid."""

    def __init__(self, origin, prompt=None):
        self.origin, self.url, self.prompt = origin, origin.url, prompt
        self.sessions, self.issued, self.used_codes, self.changes = set(), [], set(), []
        self.cookie_attributes, self.renews = "Path=/; HttpOnly", False
        origin.serve("/login", FORM.format("/session"))
        origin.on("/session", self._password)
        origin.on("/code", self._code)
        self.private("/", "<h1>Welcome</h1>")
        self.rota = self.private("/rota", "<h1>Rota</h1><p>The night watch is Ingrid.")

    @property
    def login(self):
        return {"origins": [self.url], "username": USER, "password": PASSWORD}

    @property
    def passwords_sent(self):
        return sum(seen.path == "/session" for seen in self.origin.requests)

    def private(self, path, body, content_type="text/html; charset=utf-8"):
        """`body` may be a function of the request. A write is recorded in `changes`."""

        def answer(exchange):
            if not (session := self.session_of(exchange.seen)):
                return exchange.reply(status=302, headers={"Location": f"/login?next={path}"})
            if exchange.seen.method != "GET":
                self.changes.append(path)
            self.sessions -= {session} if self.renews else set()
            text = body(exchange.seen) if callable(body) else body
            return exchange.reply(text, content_type, headers=self.new_session() if self.renews else {})

        return self.origin.on(path, answer)

    def session_of(self, seen):
        cookie = SimpleCookie(seen.headers.get("Cookie", "")).get("sid")
        return cookie.value if cookie and cookie.value in self.sessions else seen.headers.get("X-Key")

    def new_session(self):
        self.issued.append(secrets.token_hex(12))
        self.sessions.add(self.issued[-1])
        return {"Set-Cookie": f"sid={self.issued[-1]}; {self.cookie_attributes}"}

    def _password(self, exchange):
        if dict(parse_qsl(exchange.seen.body.decode())) != {"user": USER, "password": PASSWORD}:
            exchange.reply("<p role=alert>That is not it</p>" + FORM.format("/session"))
        elif self.prompt:
            exchange.reply(self.prompt, headers={"Set-Cookie": f"half={secrets.token_hex(8)}"})
        else:
            exchange.reply(status=303, headers={"Location": "/", **self.new_session()})

    def _code(self, exchange):
        code = "".join(value for _, value in parse_qsl(exchange.seen.body.decode()))
        if code in self.used_codes or not pyotp.TOTP(SEED).verify(code, valid_window=1):
            exchange.reply(f"<p role=alert>Stale</p>{self.prompt}")
        else:
            self.used_codes.add(code)
            exchange.reply(status=303, headers={"Location": "/", **self.new_session()})


def serve_socket(origin):
    """A WebSocket at /socket that greets, and returns the list of the messages that it gets."""
    messages = []

    def talk(exchange):
        key = exchange.seen.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
        upgrade = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Accept": accept}
        exchange.reply(content_type=None, status=101, headers=upgrade | {"Content-Length": None})
        exchange.wfile.write(b"\x81\x09High tide")
        while len(head := exchange.rfile.read(6)) == 6 and head[0] == 0x81:
            data = exchange.rfile.read(head[1] & 0x7F)
            messages.append(bytes(byte ^ head[2 + at % 4] for at, byte in enumerate(data)).decode())
        exchange.close_connection = True

    origin.on("/socket", talk)
    return messages
