"""The last line of defence for secrets: a page or another service may repeat what it was sent, in any encoding."""

import re
from base64 import b64decode, b64encode, urlsafe_b64encode
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from html.entities import html5
from operator import attrgetter
from typing import Any, TypeVar, cast
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel

from portside.api.entries import Image
from portside.document import edit
from portside.document.model import Document, Metadata, Notices
from portside.settings.display import URL_KEYS
from portside.settings.model import SECRET_OF_ENDPOINT, Settings

Value = TypeVar("Value")

# Anything shorter would also match inside ordinary words. A login's secret is then hidden where it stands alone.
_SHORTEST = 6
_SHORTEST_WORD = 4
# A part of a header's value that is this long is a key, and not a word such as "Bearer".
_SHORTEST_PART = 12
# These say what is wanted, not who asks, and their values are everywhere.
_PUBLIC_HEADERS = ("accept", "content-type", "user-agent")
# Fields that a program depends on, and that no page can fill.
_OUR_WORDS = ("kind", "status", "code", "engine", "session", "cache_id", "obstacle")
_MARK = "[secret]"


def scrub(message: str, settings: Settings) -> str:
    """For our own messages, which may quote a provider: every secret of the settings is hidden."""
    for secret in _service_secrets(settings):
        if len(secret) >= _SHORTEST:
            message = message.replace(secret, _MARK)
    return without_logins(message, settings)


def without_logins(value: Value, settings: Settings) -> Value:
    """A text, a document, an entry or a list of them, with the logins' secrets hidden in every string."""
    secrets = tuple(_login_secrets(settings))
    return cast(Value, _hidden(value, _patterns(secrets))) if secrets else value


def shows_login(text: str, settings: Settings) -> bool:
    return without_logins(text, settings) != text


def _hidden(value: Any, patterns: list[re.Pattern[str]]) -> Any:
    match value:
        case str():
            for pattern in patterns:
                value = pattern.sub(_mask, value)
            return value
        case Image():
            return value
        case BaseModel():
            return value.model_copy(update=_hidden_fields(value, patterns))
        case Document():
            rest = {name: _hidden(each, patterns) for name, each in vars(value).items() if name not in edit.MASKED}
            return replace(edit.masked(value, lambda text: _hidden(text, patterns)), **rest)
        case Metadata() | Notices():
            return replace(value, **_hidden_fields(value, patterns))
        case dict():
            return {_hidden(name, patterns): _hidden(each, patterns) for name, each in value.items()}
        case list() | tuple():
            return getattr(value, "_make", type(value))(_hidden(each, patterns) for each in value)
        case _:
            return value


def _hidden_fields(value: object, patterns: list[re.Pattern[str]]) -> dict[str, Any]:
    return {name: _hidden(each, patterns) for name, each in vars(value).items() if name not in _OUR_WORDS}


def _mask(found: re.Match[str]) -> str:
    """As long as what it hides, so that every position in the text still holds."""
    return (_MARK if len(found[0]) >= len(_MARK) else "").ljust(len(found[0]), "*")


@lru_cache(maxsize=4)
def _patterns(secrets: tuple[str, ...]) -> list[re.Pattern[str]]:
    patterns = []
    for secret in sorted({each for each in secrets if len(each) >= _SHORTEST_WORD}, key=len, reverse=True):
        forms = dict.fromkeys(_forms(secret))
        # The look-ahead spares most places the trial of every spelling.
        starts = re.escape("".join(form[0] for form in forms) + "\\%&")
        anyhow = f"(?=[{starts}])(?:{'|'.join(''.join(map(_spellings, form)) for form in forms)})"
        patterns.append(re.compile(anyhow if len(secret) >= _SHORTEST else rf"(?<!\w){anyhow}(?!\w)", re.IGNORECASE))
    return patterns


def _forms(secret: str) -> Iterator[str]:
    """As it is, misread as Windows-1252, in hex, and in base64 at each of the three places where it can start."""
    data = secret.encode(errors="replace")
    yield from (secret, data.decode("cp1252", "replace"), data.hex())
    for encode in (b64encode, urlsafe_b64encode):
        yield encode(data).decode().rstrip("=")
        for shift in range(3):
            # The letters at both ends also hold bits of the neighbours.
            yield encode(bytes(shift) + data).decode()[(0, 2, 3)[shift] : (shift + len(data)) * 4 // 3]


@lru_cache(maxsize=256)
def _spellings(character: str) -> str:
    """One character as URLs, HTML, JSON, scripts and Markdown write it, also twice over."""
    code, units = ord(character), character.encode("utf-16-be", "replace").hex(" ", 2).split()
    names = [re.escape(name) for name, meant in html5.items() if meant == character and name.endswith(";")]
    ways = [
        re.escape(character) if character.isalnum() else rf"\\{{0,7}}{re.escape(character)}",
        "".join(f"%(?:25){{0,2}}{byte:02x}" for byte in character.encode(errors="replace")),
        rf"\\?&(?:amp;)?(?:{'|'.join([f'#0{{0,5}}{code};', f'#x0{{0,5}}{code:x};', *names])})",
        "".join(rf"\\{{1,2}}u{unit}" for unit in units),
        rf"\\{{1,2}}x{code:02x}",
        *([r"[+\s]|%2b"] if character == " " else []),
    ]
    # The longer ways first, or an & would leave its "amp;" behind.
    return f"(?:{'|'.join(reversed(ways))})"


def _login_secrets(settings: Settings) -> Iterator[str]:
    for login in settings.logins.values():
        yield login.password.get_secret_value()
        for name, secret in login.headers.items():
            if not name.lower().startswith(_PUBLIC_HEADERS):
                yield from _parts(secret.get_secret_value())


def _parts(value: str) -> Iterator[str]:
    """A header's value, the key after a word such as "Bearer", each cookie, and the password in Basic."""
    scheme, _, last = value.rpartition(" ")
    yield from (value, last)
    yield from (part for part in re.split(r'[\s;,="]+', value) if len(part) >= _SHORTEST_PART)
    if scheme.lower() == "basic":
        with suppress(ValueError):
            user, _, password = b64decode(last).decode().partition(":")
            yield password or user


def _service_secrets(settings: Settings) -> Iterator[str]:
    for key in SECRET_OF_ENDPOINT.values():
        # The last word, so that "Bearer KEY" also hides KEY alone.
        yield attrgetter(key)(settings).get_secret_value().rpartition(" ")[2]
    for url in (attrgetter(key)(settings) for key in URL_KEYS):
        if "@" in url:
            parts = urlsplit(url)
            password = parts.password or parts.username or ""
            basic = b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode()).decode()
            yield from (password, unquote(password), basic)
