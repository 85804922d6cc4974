"""fastCRW, in the cloud or self-hosted, as a fetch backend and a search engine."""

from portside.api.errors import DisabledError, NotConfiguredError, PortsideError, ProviderQuotaError, UnreachableError
from portside.call.call import Call, Target
from portside.net.response import Response
from portside.net.urls import host_of, parse_url
from portside.providers.crw_replies import NAME, URL_SETTING, is_unreachable_target, read_scrape, read_search
from portside.providers.crw_replies import CrwResults as CrwResults
from portside.providers.endpoint import Endpoint, guarded_scrape, quoted
from portside.providers.replies import ScrapeRequest, cause_in
from portside.settings import Settings

_CLOUD_HOSTS = ("api.fastcrw.com", "fastcrw.com", "www.fastcrw.com")


def check_ready(settings: Settings) -> None:
    if not settings.crw.fetch:
        raise DisabledError(f"Fetching through {NAME} is switched off. To use it, turn on crw.fetch.")
    _endpoint(settings)


def check_search_ready(settings: Settings) -> None:
    if not settings.crw.search:
        raise DisabledError(f"Searching through {NAME} is switched off. To use it, turn on crw.search.")
    _endpoint(settings)


async def scrape(call: Call, page: Target) -> Response:
    check_ready(call.settings)
    return await guarded_scrape(call, page, _endpoint(call.settings), _scrape)


async def search(call: Call, *, query: str, count: int, freshness: str | None, language: str | None) -> CrwResults:
    """`freshness` is day, week, month or year."""
    check_search_ready(call.settings)
    endpoint = _endpoint(call.settings)
    payload: dict[str, object] = {"query": query, "limit": count}
    if freshness:
        payload["tbs"] = f"qdr:{freshness[0]}"
    if language:
        payload["lang"] = language
    if call.settings.crw.answer:
        # The answer is written from the results' pages, and is skipped unless they are scraped.
        payload |= {"answer": True, "scrapeOptions": {"formats": ["markdown"]}}
    async with endpoint.open(call, "/v1/search", payload) as response:
        if response.status_code != 200:
            raise await _failure(call, endpoint, response, "Try again, or try another engine.")
        return await call.workers.run(read_search, response.body, count, endpoint.max_chars)


async def ping(call: Call) -> str:
    """The key is tried on a request without a URL, which the API refuses before it scrapes anything."""
    endpoint = _endpoint(call.settings)
    response = await endpoint.send(call, "/v1/scrape", {"url": ""})
    if response.status_code not in (400, 422) or not await call.workers.run(cause_in, response.body):
        raise await _failure(call, endpoint, response, f"Check {URL_SETTING}, and the server's log.")
    return f"{NAME} answers and {'accepts the key' if endpoint.credentials else 'needs no key'}."


async def _scrape(call: Call, endpoint: Endpoint, request: ScrapeRequest) -> Response:
    formats = ["rawHtml", "markdown"] if request.format == "raw" else ["markdown"]
    payload = {"url": request.url, "formats": formats, "onlyMainContent": request.scope == "main"}
    async with endpoint.open(call, "/v1/scrape", payload) as response:
        if response.status_code == 422 and await call.workers.run(is_unreachable_target, response.body):
            raise UnreachableError(f"{NAME} could not reach the page. Check the URL, or try the direct backend.")
        if response.status_code != 200:
            raise await _failure(call, endpoint, response, "Try another backend.")
        return await call.workers.run(read_scrape, response.body, request)


async def _failure(call: Call, endpoint: Endpoint, response: Response, advice: str) -> PortsideError:
    if response.status_code == 429 and "x-fastcrw-credits-available" in response.headers:
        return ProviderQuotaError(f"The {NAME} account has no credits left. Add credits; trying again will not help.")
    if response.status_code == 402 and (reason := response.headers.get("x-fastcrw-stop-reason")):
        detail = quoted(reason, call.settings)
        return ProviderQuotaError(f"{NAME} stopped recharging the account ({detail}). Check its billing page.")
    return await endpoint.failure(call, response, advice)


def _endpoint(settings: Settings) -> Endpoint:
    own = settings.crw
    if not own.base_url:
        raise NotConfiguredError(f"{NAME} has no server. Set {URL_SETTING}.")
    key = own.api_key.get_secret_value().removeprefix("Bearer ")
    is_cloud = host_of(parse_url(own.base_url)) in _CLOUD_HOSTS
    if is_cloud and not key:
        raise NotConfiguredError(
            f"{NAME}'s cloud needs a key. Set crw.api_key or CRW_API_KEY, or point {URL_SETTING} at your own server."
        )
    return Endpoint(
        name=NAME,
        base_url=own.base_url.removesuffix("/v1"),
        url_setting=URL_SETTING,
        credentials={"authorization": f"Bearer {key}"} if key else {},
        key_advice=f"{'Correct' if key else 'Set'} crw.api_key or CRW_API_KEY.",
        max_chars=own.max_chars,
        is_cloud=is_cloud,
    )
