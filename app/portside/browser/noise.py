"""Requests that are not a page's data. Ambiguous ones are kept: /tracking may be parcel data."""

import re

_TRACKER_HOSTS = re.compile(
    r"(?:^|\.)(?:google-analytics\.com|analytics\.google\.com|googletagmanager\.com|googlesyndication\.com"
    r"|doubleclick\.net|facebook\.net|clarity\.ms|hotjar\.(?:com|io)|segment\.(?:com|io)|mixpanel\.com|amplitude\.com"
    r"|sentry\.io|nr-data\.net|datadoghq\.com|scorecardresearch\.com|criteo\.com|adnxs\.com|amazon-adsystem\.com"
    r"|taboola\.com|outbrain\.com|cookielaw\.org|onetrust\.com|cloudflareinsights\.com|mc\.yandex\.ru|hm\.baidu\.com"
    r"|cnzz\.com|umeng\.com|mmstat\.com|data\.bilibili\.com)$"
)
_BEACON_PATH = re.compile(r"/(?:collect|beacon|telemetry|pixel|rum)(?:\.\w+)?/?$", re.IGNORECASE)
_REPORTING_PATH = re.compile(
    r"(?<![a-z])(?:log(?:s|ger|ging)?|track(?:ing|er)?|analytics|metrics|ping|heartbeat|report|events?)(?![a-z])",
    re.IGNORECASE,
)
_ASSET_PATH = re.compile(
    r"\.(?:css|map|svg|wasm|webmanifest|woff2?|png|jpe?g|gif|webp|ico)$|manifest\.json$|/(?:locales?|i18n)/.*\.json$",
    re.IGNORECASE,
)
_URL = re.compile(r"(?:\w+://(?:[^/?#@]*@)?([^/?#:]*)[^/?#]*)?([^?#]*)")
# What a collector answers is no longer than this.
_BEACON_REPLY_CHARS = 64


def is_tracker(url: str, page_url: str) -> bool:
    host = host_and_path(url)[0]
    return bool(_TRACKER_HOSTS.search(host) and host != host_and_path(page_url)[0])


def may_be_beacon(url: str) -> bool:
    """Only its answer can tell: /user/collect may list a user's collection."""
    return bool(_BEACON_PATH.search(host_and_path(url)[1]))


def is_asset(url: str) -> bool:
    return bool(_ASSET_PATH.search(host_and_path(url)[1]))


def is_beacon_reply(url: str, text: str) -> bool:
    """Whether it only acknowledges something that the page reported."""
    if "[" in text:
        return False
    return may_be_beacon(url) or (
        len(text) <= _BEACON_REPLY_CHARS and bool(_REPORTING_PATH.search(host_and_path(url)[1]))
    )


def host_and_path(url: str) -> tuple[str, str]:
    parts = _URL.match(url)
    assert parts
    return parts[1] or "", parts[2] or "/"
