"""What the providers' replies have in common. Runs in a worker."""

from typing import Annotated, TypeVar

from pydantic import BeforeValidator, Field

from portside.api.errors import ProviderError
from portside.api.lenient import LenientModel, well_formed

Reply = TypeVar("Reply", bound=LenientModel)

MAX_MESSAGE_CHARS = 300
_MAX_CAUSE_CHARS = 10_000
_MAX_MESSAGES = 10


def _strings(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [well_formed(item) for item in items if isinstance(item, str) and item.strip()]


# One string, or a list of them.
Texts = Annotated[list[str], BeforeValidator(_strings)]
Status = Annotated[int, Field(ge=100, le=999)]


class _Problem(LenientModel):
    msg: Texts = []


class _Refusal(LenientModel):
    detail: Texts = []
    error: Texts = []
    message: Texts = []
    problems: list[_Problem] = Field(default=[], alias="detail")


def parse(model: type[Reply], body: bytes, service: str, url_setting: str) -> Reply:
    if reply := model.parse(body):
        return reply
    raise ProviderError(f"The reply of {service} is not a JSON object. Check that {url_setting} points at its API.")


def cause_in(body: bytes) -> str:
    """What the body of a failed request says, if it is JSON. It is still to be scrubbed and cut."""
    detail = _Refusal.parse(body) or _Refusal()
    problems = [text for problem in detail.problems for text in problem.msg]
    return _whole_words(next(iter([*detail.detail, *detail.error, *detail.message, *problems]), ""), _MAX_CAUSE_CHARS)


def messages(texts: list[str]) -> list[str]:
    """The service's own messages, few and short enough to pass on."""
    return [_whole_words(text, MAX_MESSAGE_CHARS).rstrip(".") for text in list(dict.fromkeys(texts))[:_MAX_MESSAGES]]


def _whole_words(text: str, max_chars: int) -> str:
    """A worker does not know the secrets, and half of one would not be recognised and hidden later."""
    words = text[:max_chars].split()
    return " ".join(words if len(text) <= max_chars else [*words[:-1], "…"])
