"""The Brave Search API."""

from typing import TYPE_CHECKING

from portside.api.errors import NotConfiguredError, ProviderAuthError, ProviderQuotaError
from portside.api.foreign import Foreign
from portside.search.dates import iso_date
from portside.search.engine import Engine
from portside.search.json_replies import check_status, plain_text, reply_of, rows_in
from portside.search.model import Ask, EnginePage, Found, Hit, Query

if TYPE_CHECKING:
    from portside.search.session import Session
    from portside.settings.model import Settings


class Brave(Engine):
    id = "brave"
    default_endpoint = "https://api.search.brave.com"
    options = ("country", "searchLang", "uiLang", "freshness", "safesearch", "goggles", "offset")

    def check_ready(self, settings: "Settings") -> None:
        if not self.settings_in(settings).api_key:
            raise NotConfiguredError("brave needs a key. Set engines.brave.api_key.")

    def needs_key(self, settings: "Settings") -> bool:
        return True

    async def search(self, session: "Session") -> Found:
        query, option = session.query, session.options.get
        params = {
            "q": query.with_site,
            "count": query.count,
            "search_lang": _search_language(query) or option("searchLang"),
            "ui_lang": option("uiLang"),
            "freshness": f"p{query.freshness[0]}" if query.freshness else option("freshness"),
            **{name: option(name) for name in ("country", "safesearch", "goggles", "offset")},
        }
        headers = {"accept": "application/json", "x-subscription-token": session.key}
        return await session.in_worker(parse, await session.send(Ask("/res/v1/web/search", params, headers)))


def _search_language(query: Query) -> str:
    own_spellings = {
        "ja": "jp",
        "no": "nb",
        "pt": "pt-pt" if query.region == "PT" else "pt-br",
        "zh": "zh-hant" if query.region in ("TW", "HK", "MO") else "zh-hans",
    }
    return own_spellings.get(query.base_language, query.base_language)


class _Row(Foreign):
    url: str = ""
    title: str = ""
    description: str = ""
    page_age: str = ""


class _Web(Foreign):
    results: list[_Row] | None = None


class _Reply(Foreign):
    type: str = ""
    query: object = None
    error: dict[str, object] = {}
    web: _Web | None = None


def parse(page: EnginePage) -> Found:
    reply = reply_of(page, _Reply)
    error = reply.error
    # Both a wrong key and a wrong parameter are 422.
    about_a_parameter = error.get("code") == "VALIDATION" and "token" not in str(error).lower()
    if page.status in (401, 403) or (page.status == 422 and not about_a_parameter):
        raise ProviderAuthError(f"It refused the key (HTTP {page.status}). Check engines.brave.api_key.")
    if page.status == 402:
        raise ProviderQuotaError("The plan has no credit left (HTTP 402). Check the subscription.")
    check_status(page, str(error.get("detail") or ""))
    if not reply.web and (reply.type == "search" or reply.query is not None):
        return Found([])
    rows = rows_in(reply.web.results if reply.web else None, "brave")
    return Found(
        [Hit(row.url, plain_text(row.title), plain_text(row.description), iso_date(row.page_age)) for row in rows]
    )


ENGINE = Brave()
