"""The last line of defence for secrets: another service's error message may repeat the key that it was sent."""

from base64 import b64encode
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from portside.settings.model import Settings

# Anything shorter would also match ordinary words.
_SHORTEST = 6


def scrub(message: str, settings: Settings) -> str:
    for secret in _secrets(settings):
        if len(secret) >= _SHORTEST:
            message = message.replace(secret, "[secret]")
    return message


def _secrets(settings: Settings) -> Iterator[str]:
    engines = [engine for _, engine in settings.engines]
    for key in (settings.crawl4ai.auth_header_value, settings.crw.api_key, *(engine.api_key for engine in engines)):
        # The last word, so that "Bearer KEY" also hides KEY alone.
        yield key.get_secret_value().rpartition(" ")[2]
    for url in (
        settings.network.proxy,
        settings.crawl4ai.url,
        settings.crw.base_url,
        *(each.endpoint for each in engines),
    ):
        if "@" in url:
            parts = urlsplit(url)
            password = parts.password or parts.username or ""
            basic = b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode()).decode()
            yield from (password, unquote(password), basic)
