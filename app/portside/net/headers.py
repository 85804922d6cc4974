"""What a response's headers say about its document, whichever backend got it."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace

import httpx2

from portside.api.next_page import in_link_header
from portside.document.model import Document
from portside.net.response import BUSY_STATUSES, parse_retry_after

# In "googlebot: nofollow" the rule is another robot's. These are rules that take a value, and name no robot.
_OTHER_ROBOT = re.compile(r"(?:^|,)\s*(?!portside\b|max-|unavailable_after)[\w-]+\s*:.*", re.IGNORECASE)
_NOFOLLOW = re.compile(r"(?:^|,|portside:)\s*(?:nofollow|none)\s*(?:,|$)", re.IGNORECASE)
_CHALLENGE = "Cloudflare marks this page as a bot check, not the content asked for."


def described(document: Document, headers: httpx2.Headers) -> Document:
    robots = (_OTHER_ROBOT.sub("", line) for line in headers.get_list("x-robots-tag"))
    document = replace(
        document,
        no_store=document.no_store or "no-store" in headers.get("cache-control", "").lower(),
        retry_after=wait_asked(document.status_code, headers),
    ).with_metadata(
        nofollow=document.metadata.nofollow or any(map(_NOFOLLOW.search, robots)),
        next_url=in_link_header(headers.get("link", ""), document.final_url) or document.metadata.next_url,
    )
    if headers.get("cf-mitigated", "").lower() == "challenge" and document.notices.obstacle != "wall":
        document = document.with_notices(obstacle="wall", uncertainty=(*document.notices.uncertainty, _CHALLENGE))
    if document.retry_after:
        return document.with_warnings(
            f"The server answered HTTP {document.status_code} and asks for a wait of "
            f"{math.ceil(document.retry_after)} s (Retry-After). Try again then."
        )
    return document


def wait_asked(status_code: int, headers: Mapping[str, str]) -> float | None:
    return parse_retry_after(headers.get("retry-after", "")) if status_code in BUSY_STATUSES else None
