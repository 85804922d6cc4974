"""A Crawl4AI server as a fetch backend."""

from portside.api.errors import NotConfiguredError
from portside.call.call import Call, Target
from portside.net.response import Response
from portside.providers.crawl4ai_replies import NAME, URL_SETTING, read_crawl, read_md, read_version
from portside.providers.endpoint import Endpoint, guarded_scrape
from portside.providers.replies import ScrapeRequest
from portside.settings import Settings

# Without a filter, `fit_markdown` comes back empty.
_MAIN_CONTENT = {
    "type": "CrawlerRunConfig",
    "params": {
        "markdown_generator": {
            "type": "DefaultMarkdownGenerator",
            "params": {"content_filter": {"type": "PruningContentFilter", "params": {}}},
        }
    },
}
_NO_SUCH_ROUTE = (404, 405)
_HIDDEN_CAUSE = (
    "It hides the cause, which is usually the page: a 403 or 429, almost no text, or no connection. "
    "Try the direct backend to see it."
)


def check_ready(settings: Settings) -> None:
    if not settings.crawl4ai.url:
        raise NotConfiguredError(f"{NAME} has no server. Set {URL_SETTING}, such as http://127.0.0.1:11235.")


async def scrape(call: Call, page: Target) -> Response:
    return await guarded_scrape(call, page, _endpoint(call.settings), _crawl)


async def ping(call: Call) -> str:
    """/health is open to anyone, so the key is tried on a request that is refused before it crawls anything."""
    endpoint = _endpoint(call.settings)
    response = await endpoint.send(call, "/crawl", {"urls": []})
    if response.status_code in _NO_SUCH_ROUTE:
        response = await endpoint.send(call, "/md", {"url": ""})
    if response.status_code not in (200, 400, 422):
        raise await endpoint.failure(call, response)
    health = await endpoint.send(call, "/health")
    version = await call.workers.run(read_version, health.body) if health.status_code == 200 else ""
    key = "accepts the key" if endpoint.credentials else "needs no key"
    return " ".join(filter(None, (NAME, version, f"answers and {key}.")))


async def _crawl(call: Call, endpoint: Endpoint, request: ScrapeRequest) -> Response:
    main_only = request.scope == "main"
    config = {"crawler_config": _MAIN_CONTENT} if main_only else {}
    async with endpoint.open(call, "/crawl", {"urls": [request.url], **config}) as response:
        if response.status_code not in _NO_SUCH_ROUTE:
            return await call.workers.run(read_crawl, await _body_of(call, endpoint, response), request)
    # This route percent-decodes the URL once before it fetches it.
    payload = {"url": request.url.replace("%", "%25"), "f": "fit" if main_only else "raw"}
    async with endpoint.open(call, "/md", payload) as response:
        return await call.workers.run(read_md, await _body_of(call, endpoint, response), request)


async def _body_of(call: Call, endpoint: Endpoint, response: Response) -> bytes:
    if response.status_code != 200:
        raise await endpoint.failure(
            call, response, _HIDDEN_CAUSE if response.status_code == 500 else "Try another backend."
        )
    return response.body


def _endpoint(settings: Settings) -> Endpoint:
    check_ready(settings)
    own = settings.crawl4ai
    name, value = own.auth_header_name, own.auth_header_value.get_secret_value()
    credentials = {name: value} if name and value else {}
    sent = f"The {name} header was sent" if credentials else "No key was sent"
    return Endpoint(
        name=NAME,
        base_url=own.url,
        url_setting=URL_SETTING,
        credentials=credentials,
        key_advice=(
            f'{sent}. The server itself takes only crawl4ai.auth_header_name = "Authorization" with '
            'crawl4ai.auth_header_value = "Bearer TOKEN".'
        ),
        max_chars=own.max_chars,
    )
