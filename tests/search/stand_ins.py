"""Every engine on one loopback server. The pages and replies made here are synthetic."""

from html import escape

from portside.settings.model import EnginesSettings

QUERY = "tide pools"
PATHS = {
    "bing": "/search",
    "duckduckgo": "/html/",
    "baidu": "/s",
    "searxng": "/search",
    "brave": "/res/v1/web/search",
    "github": "/search/repositories",
    "wikipedia": "/w/api.php",
    "crw": "/v1/search",
    "tavily": "/search",
    "exa": "/search",
    "serper": "/search",
    "bocha": "/v1/web-search",
    "stackexchange": "/2.3/search/advanced",
    "hackernews": "/api/v1/search",
    "arxiv": "/api/query",
}
PAID = ("brave", "tavily", "exa", "serper", "bocha")
CHALLENGES = {
    "bing": '<div class="captcha"></div>',
    "duckduckgo": '<form id="challenge-form"></form>',
    "baidu": "<title>百度安全验证</title>",
}
EMPTY = {
    "bing": '<ol id="b_results"><li class="b_no">There are no results</li></ol>',
    "duckduckgo": '<span class="no-results">No results</span>',
    "baidu": '<div class="nors"></div>',
}
_CARDS = {
    "bing": (
        '<ol id="b_results">{}</ol>',
        '<li class="b_algo"><h2><a href="{}">{}</a></h2><div class="b_caption"><p>{}</p></div></li>',
    ),
    "duckduckgo": (
        '<div id="links">{}</div>',
        '<div class="web-result"><a class="result__a" href="{}">{}</a><a class="result__snippet">{}</a></div>',
    ),
    "arxiv": (
        '<feed xmlns="http://www.w3.org/2005/Atom">{}</feed>',
        "<entry><id>{}</id><title>{}</title><summary>{}</summary></entry>",
    ),
    "baidu": (
        '<div id="content_left">{}</div>',
        '<div class="c-container" mu="{}"><h3><a href="/link?url=x">{}</a></h3><p class="c-abstract">{}</p></div>',
    ),
}


def rows(*names, title="Tide pools"):
    """(url, title, snippet) for each name, which is a URL or the first label of a host."""
    return [(name if "://" in name else f"https://{name}.test/", title, f"About {title}.") for name in names]


def results(engine, found=None, extra=""):
    """The engine's reply with these rows. `extra` is markup for the start of an HTML engine's list."""
    found = rows(engine) if found is None else found
    if engine in _CARDS:
        page, card = _CARDS[engine]
        return page.format(extra + "".join(card.format(*map(escape, row)) for row in found))
    objects = [
        dict.fromkeys(("url", "html_url", "link"), url)
        | dict.fromkeys(("title", "full_name", "name"), title)
        | dict.fromkeys(("content", "description"), text)
        for url, title, text in found
    ]
    return {
        "searxng": {"results": objects},
        "brave": {"web": {"results": objects}},
        "github": {"items": objects},
        "wikipedia": {"query": {"search": objects}},
        "crw": {"success": True, "data": {"results": objects}},
        "tavily": {"results": objects},
        "exa": {"results": objects},
        "serper": {"organic": objects},
        "bocha": {"code": 200, "data": {"webPages": {"value": objects}}},
        "stackexchange": {"items": objects},
        "hackernews": {"hits": objects},
    }[engine]


class Engines:
    """Searches through a service, with each engine under its own path of one server."""

    def __init__(self, service, origin, name):
        self.service = service
        self.origin = origin
        # A port may come round again in a later test, and cool-downs go by endpoint.
        self.prefix = f"/{name}"
        self.settings = {
            "engines": {engine: {"endpoint": self.endpoint(engine)} for engine in EnginesSettings.model_fields},
            "crw": {"base_url": self.endpoint("crw")},
            "search": {},
        }
        for engine in PAID:
            self.configure(engine, api_key=f"{engine}-key-123")

    def endpoint(self, engine):
        return f"{self.origin.url}{self.prefix}/{engine}"

    def configure(self, engine, **values):
        self.settings["engines"][engine] |= values

    def on(self, engine, handler, path=None):
        self.origin.on(f"{self.prefix}/{engine}{path or PATHS[engine]}", handler)

    def answer(self, engine, body=None, path=None, **reply):
        self.on(engine, lambda exchange: exchange.reply(results(engine) if body is None else body, **reply), path)

    def hang(self, engine):
        self.on(engine, lambda exchange: exchange.stall())

    def seen(self, engine):
        return [seen for seen in self.origin.requests if seen.path.startswith(f"{self.prefix}/{engine}/")]

    def search(self, query=QUERY, chain=None, **args):
        settings = self.settings | {"search": self.settings["search"] | ({} if chain is None else {"engines": chain})}
        return self.service.call("search", settings, query=query, **args)


def urls(entry):
    return [item["url"] for item in entry["items"]]


def causes(entry):
    return {attempt["engine"]: attempt.get("error") for attempt in entry["attempts"]}
