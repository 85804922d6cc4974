"""Reading another service's JSON, where any field may be missing, null or of another type. Runs in a worker."""

import json
from typing import Any

from portside.api.errors import ProviderError

_MAX_REMARK_CHARS = 300
_MAX_REMARKS = 10


class Fields:
    """A JSON object. A field that is absent or of the wrong type reads as empty."""

    def __init__(self, value: object) -> None:
        self.values: dict[str, Any] = value if isinstance(value, dict) else {}

    def __getitem__(self, name: str) -> "Fields":
        return Fields(self.values.get(name))

    def text(self, name: str) -> str:
        return _text(self.values.get(name))

    def status(self, name: str) -> int:
        value = self.values.get(name)
        return value if isinstance(value, int) and 100 <= value <= 999 else 0

    def objects(self, name: str) -> list["Fields"]:
        value = self.values.get(name)
        return [Fields(item) for item in value] if isinstance(value, list) else []

    def texts(self, *names: str) -> list[str]:
        """The distinct strings in these fields, each of which holds one or a list."""
        values = [self.values.get(name) for name in names]
        found = (_text(item) for value in values for item in (value if isinstance(value, list) else [value]))
        return [text for text in dict.fromkeys(found) if text.strip()]

    def remarks(self, *names: str) -> list[str]:
        """The service's own messages, few and short enough to pass on."""
        return [_shortened(text) for text in self.texts(*names)[:_MAX_REMARKS]]


def parse(body: bytes, service: str, url_setting: str) -> Fields:
    try:
        value = json.loads(body)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise ProviderError(f"The reply of {service} is not a JSON object. Check that {url_setting} points at its API.")
    return Fields(value)


def cause_in(body: bytes) -> str:
    """What the body of a failed request says, if it is JSON."""
    try:
        reply = Fields(json.loads(body))
    except (ValueError, RecursionError):
        return ""
    problems = [remark for problem in reply.objects("detail") for remark in problem.remarks("msg")]
    return next(iter((*reply.remarks("detail", "error", "message"), *problems)), "")


def _text(value: object) -> str:
    # JSON can spell half of a surrogate pair, which no encoder takes.
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def _shortened(text: str) -> str:
    # Whole words only: a message may repeat a key, and half of one would not be recognised and hidden.
    words = text[:_MAX_REMARK_CHARS].split()
    return " ".join(words if len(text) <= _MAX_REMARK_CHARS else [*words[:-1], "…"]).rstrip(".")
