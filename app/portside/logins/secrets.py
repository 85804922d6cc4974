"""Which values are credentials: among a login's settings, and among the cookies, storage and replies that it earns."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from urllib.parse import unquote

from portside.net.cookies import Cookie
from portside.settings.logins import Login, totp_of

# Names are matched in snake case. A credential's word wins over a public one, as in X-Session-Id.
_CREDENTIAL_NAME = re.compile(
    r"auth(?!or(?:s|ity)?(?:_|$))|token|secret|passw|sess|^cookie$|credential|jwt|bearer|remember|ticket|signature"
    r"|(?:^|_)(?:api)?(?:key|pass|pwd|pin|sid|sig|otp)(?:_|$)"
)
_PUBLIC_NAME = re.compile(
    r"^accept|content_type|user_agent|requested_with|cache_control|^prefer$|refer+er|redirect|return|(?:^|_)"
    r"(?:id|uuid|version|account|tenant|org|organi[sz]ation|project|workspace|team|env|environment|region|lang|language"
    r"|locale|theme|timezone|tz|format|origin|host|user|username|name|email|title|client|app|source|platform)$"
)
# These describe a credential or a page of results, and hold no credential.
_METADATA_NAME = re.compile(
    r"(?:^|_)(?:type|method|provider|expires|expiry|expiration|at|in|ttl|url|uri|name|mode|state|status|page|next)(?:_|$)"
)
# A URL, a path, an e-mail address, a date or time, or what a site sets in order to delete a cookie.
# Base64 may start with a slash too.
_PUBLIC_VALUE = re.compile(
    r"https?://.*|/(?!(?=(?:[^A-Z]*[A-Z]){2})[A-Za-z0-9+/]{14}).*|[^@\s]+@[^@\s]+\.\w+|\d{4}-\d\d-\d\d.*"
    r"|deleted|undefined|expired"
)
# A name or a slug.
_WORDS = re.compile(r"[A-Z]?[a-z]{1,15}(?:[-_. ][A-Z]?[a-z]{1,15})*")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_TOKEN = r"[\w.~+/=%:|-]"
_RANDOM = re.compile(rf"(?=.*\d)(?=.*[A-Za-z]){_TOKEN}{{12,}}|{_TOKEN}{{20,}}", re.ASCII)
_JWT = re.compile(r"eyJ[\w-]+\.[\w-]+\.[\w-]*", re.ASCII)
_LABELLED_TOKEN = re.compile(
    rf'"(?i:(?:access|refresh|id|auth|session|bearer)[_-]?token|jwt)"\s*:\s*"(?![A-Z_]+")({_TOKEN}{{8,}})"'
    rf'|"token"\s*:\s*"(?=[^"]*\d)({_TOKEN}{{20,}})"|[?#&](?:access|refresh|id)_token=(?![A-Z_]+\b)({_TOKEN}{{8,}})',
    re.ASCII,
)
_MIN_EARNED = 6
# A part of a header's value that is this long is a key, and not a word such as "Bearer".
_MIN_PART = 12
_MIN_KEY = 20
_MAX_DEPTH = 6


def basic_authorization(login: Login) -> str:
    return f"Basic {b64encode(f'{login.username}:{login.password.get_secret_value()}'.encode()).decode()}"


def stored_secrets(login: Login) -> Iterator[str]:
    """A header with an unknown name counts as a credential."""
    if login.password:
        yield from (login.password.get_secret_value(), basic_authorization(login).removeprefix("Basic "))
    if seed := login.totp_secret.get_secret_value():
        yield from (seed, totp_of(seed).secret)
    for name, value in login.headers.items():
        if _CREDENTIAL_NAME.search(_snake_case(name)) or not _PUBLIC_NAME.search(_snake_case(name)):
            yield from _header_secrets(name, value.get_secret_value())


def in_cookie(cookie: Cookie) -> Iterator[str]:
    """Under an unknown name, anything but a setting, a word or a number is a credential."""
    name, value = _snake_case(cookie["name"]), unquote(cookie["value"]).strip('"')
    if _PUBLIC_NAME.search(name):
        is_secret = _RANDOM.fullmatch(value) and (cookie["httpOnly"] or name in ("id", "user", "app"))
    else:
        is_plain = (
            value.startswith(("{", "["))
            or value.isdigit()
            or (value.isalpha() and len(value) < 16)
            or _WORDS.fullmatch(value)
        )
        is_secret = len(value) >= 8 and (cookie["httpOnly"] or not is_plain)
    if is_secret and not _PUBLIC_VALUE.fullmatch(value):
        yield value
    yield from in_value(name, value)


def in_request_headers(headers: Mapping[str, str]) -> Iterator[str]:
    """A page may keep its token in a variable, where only its requests show it."""
    for name, value in headers.items():
        words = _snake_case(name)
        if _CREDENTIAL_NAME.search(words) and not _METADATA_NAME.search(words) and words != "cookie":
            yield from (each for each in _header_secrets(name, value) if len(each) >= _MIN_EARNED)


def in_value(name: str, value: object, depth: int = 0) -> Iterator[str]:
    """In a cookie, a storage item or a sign-in's reply, any of which may be JSON."""
    if isinstance(value, str) and value.startswith(("{", "[", '"')):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, str):
        value = value.removeprefix("Bearer ")
        if _is_credential(_snake_case(name), value, depth):
            yield value
    elif isinstance(value, dict | list) and depth < _MAX_DEPTH:
        for key, each in value.items() if isinstance(value, dict) else ((name, each) for each in value):
            # As in {"tokens": {"access": "..."}} and {"session": {"id": "..."}}.
            inherits = key in ("access", "refresh", "value", "id") and _CREDENTIAL_NAME.search(_snake_case(name))
            yield from in_value(name if inherits else key, each, depth + 1)


def tokens_in(text: str) -> set[str]:
    """Values that JSON or a URL labels as tokens, such as those of a refresh that we did not see."""
    return {"".join(groups) for groups in _LABELLED_TOKEN.findall(text)}


def _is_credential(name: str, value: str, depth: int) -> bool:
    if _JWT.fullmatch(value):
        return True
    if len(value) < _MIN_EARNED or _PUBLIC_VALUE.fullmatch(value) or re.search(r"\s", value):
        return False
    if _METADATA_NAME.search(name) and not _RANDOM.fullmatch(value):
        return False
    # As in sessionUser and auth_role, the last word says what it holds.
    last_word = name.removesuffix("_id").rpartition("_")[2]
    if _WORDS.fullmatch(value) and not (_CREDENTIAL_NAME.search(last_word) or last_word in ("access", "refresh")):
        return False
    if name == "key" and depth > 0:
        # That of a sign-in's reply, and not of a record in a list.
        return depth == 1 and len(value) >= _MIN_KEY and bool(_RANDOM.fullmatch(value))
    # Nested JSON is mostly the application's data, whose ids look random too.
    if depth > 0:
        return name in ("access", "refresh") or bool(_CREDENTIAL_NAME.search(name))
    is_random = _RANDOM.fullmatch(value) and not _UUID.fullmatch(value)
    return bool(_CREDENTIAL_NAME.search(name) or (is_random and not _PUBLIC_NAME.search(name)))


def _header_secrets(name: str, value: str) -> Iterator[str]:
    """The key after a scheme such as "Bearer", each cookie, and the password in Basic."""
    if name.lower() == "cookie":
        pairs = [pair.strip().partition("=") for pair in value.split(";")]
        yield from (each.strip('"') for key, _, each in pairs if not _PUBLIC_NAME.fullmatch(_snake_case(key)))
        return
    scheme, _, last = value.rpartition(" ")
    yield last if name.lower() == "authorization" or len(last) >= _MIN_PART else value
    yield from (part for part in re.split(r'[\s;,="]+', value) if len(part) >= _MIN_PART)
    if scheme.lower() == "basic":
        with suppress(ValueError):
            user, _, password = b64decode(last).decode().partition(":")
            yield password or user


def _snake_case(name: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", "_", name).strip("_").lower()
