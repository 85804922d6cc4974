"""Masks the service's own secrets in messages, which may quote what a provider was sent."""

from base64 import b64encode
from collections.abc import Iterator
from operator import attrgetter
from urllib.parse import unquote, urlsplit

from portside.settings.display import URL_KEYS
from portside.settings.model import SECRET_OF_ENDPOINT, Settings

MARK = "[secret]"
# Anything shorter would also match inside ordinary words.
_SHORTEST = 6


def scrub(message: str, settings: Settings) -> str:
    for secret in _service_secrets(settings):
        if len(secret) >= _SHORTEST:
            message = message.replace(secret, MARK)
    return message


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
