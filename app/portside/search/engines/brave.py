"""The Brave Search API."""

from pydantic import AliasPath, Field

from portside.api.errors import InvalidRequestError, ProviderAuthError
from portside.api.lenient import LenientModel
from portside.search.engine import Client, PaidEngine
from portside.search.json_replies import check_paid, plain_text, reply_of, rows_in
from portside.search.markets import base_language_of, market_of
from portside.search.model import EngineRequest, EngineResponse, Hit, Query, SearchResults

MAX_QUERY_CHARS, MAX_QUERY_WORDS = 400, 50
_PATH = "/res/v1/web/search"
# Any other value is refused.
_LANGUAGES = """
    ar bg bn ca cs da de en en-gb es et eu fi fr gl gu he hi hr hu is it jp kn ko lt lv ml mr ms nb nl pa pl pt-br
    pt-pt ro ru sk sl sr sv ta te th tr uk vi zh-hans zh-hant
"""
_COUNTRIES = """
    AR AT AU BE BR CA CH CL CN DE DK ES FI FR GB HK ID IN IT JP KR MX MY NL NO NZ PH PL PT RU SA SE TR TW US ZA
"""


class Brave(PaidEngine):
    default_endpoint = "https://api.search.brave.com"
    options = ("country", "searchLang", "uiLang", "freshness", "safesearch", "goggles", "offset")

    async def search(self, client: Client) -> SearchResults:
        query, option = client.query, client.options.get
        if len(query.with_site.split()) > MAX_QUERY_WORDS:
            raise InvalidRequestError(
                f"The query has more than the {MAX_QUERY_WORDS} words that brave takes. Shorten it."
            )
        country = (market_of(query) or "").partition("-")[2]
        if not (language := _search_language(query, country)):
            client.ignore("language")
        params = {
            "q": self.check_length(query.with_site, MAX_QUERY_CHARS),
            "count": query.count,
            "search_lang": (query.language and language) or option("searchLang", language),
            "country": option("country", country if country in _COUNTRIES.split() else None),
            "ui_lang": option("uiLang"),
            "freshness": f"p{query.freshness[0]}" if query.freshness else option("freshness"),
            **{name: option(name) for name in ("safesearch", "goggles", "offset")},
        }
        headers = {"accept": "application/json", "x-subscription-token": client.key}
        page = await client.send(EngineRequest(_PATH, {**params, "extra_snippets": "true"}, headers))
        # Only some plans have the extra snippets.
        if page.status >= 400 and b"OPTION_NOT_IN_PLAN" in page.body:
            page = await client.send(EngineRequest(_PATH, params, headers))
        return await client.in_worker(parse, page)

    def retry_after(self, page: EngineResponse) -> str:
        """Each header has one figure for the second and one for the month. A limit of 0 is no limit."""
        limits, left, resets = (
            page.headers.get(f"x-ratelimit-{name}", "").replace(",", " ").split()
            for name in ("limit", "remaining", "reset")
        )
        if page.status != 429 or not resets or "retry-after" in page.headers:
            return super().retry_after(page)
        is_month_spent = left[1:] == ["0"] and limits[1:] != ["0"]
        return resets[-1 if is_month_spent else 0]


def _search_language(query: Query, country: str) -> str | None:
    own_spellings = {
        "en": "en-gb" if country == "GB" else "en",
        "ja": "jp",
        "no": "nb",
        "pt": "pt-pt" if country == "PT" else "pt-br",
        "zh": "zh-hant" if country in ("TW", "HK", "MO") else "zh-hans",
    }
    language = own_spellings.get(base := base_language_of(query), base)
    return language if language in _LANGUAGES.split() else None


class _Row(LenientModel):
    url: str = ""
    title: str = ""
    description: str = ""
    extra_snippets: list[str] = []
    page_age: str = ""


class _Web(LenientModel):
    results: list[_Row] | None = None


class _Fault(LenientModel):
    loc: list[str | int] = []
    msg: str = ""


class _Error(LenientModel):
    code: str = ""
    detail: str = ""
    faults: list[_Fault] = Field(default=[], validation_alias=AliasPath("meta", "errors"))


class _Reply(LenientModel):
    type: str = ""
    query: object = None
    error: _Error = Field(default_factory=_Error)
    web: _Web | None = None


def parse(page: EngineResponse) -> SearchResults:
    reply = reply_of(page, _Reply)
    error = reply.error
    faults = {str(fault.loc[-1]): fault.msg for fault in error.faults if fault.loc}
    # Both a wrong key and a wrong parameter are 422.
    if page.status == 422 and (not error.code or "token" in f"{error.code} {error.detail} {list(faults)}".lower()):
        raise ProviderAuthError("It refused the key (HTTP 422). Check engines.brave.api_key.")
    check_paid(page, "brave", "; ".join(f"{name}: {fault}" for name, fault in faults.items()) or error.detail)
    if not reply.web and (reply.type == "search" or reply.query is not None):
        return SearchResults([])
    return SearchResults([_hit(row) for row in rows_in(reply.web.results if reply.web else None, "brave")])


def _hit(row: _Row) -> Hit:
    excerpts = dict.fromkeys(map(plain_text, filter(None, (row.description, *row.extra_snippets))))
    return Hit(row.url, plain_text(row.title), " … ".join(excerpts), row.page_age)
