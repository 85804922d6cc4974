"""Providers on loopback that answer with recorded or made-up replies."""

import json

from tests.support.needs import corpus

# The recordings' own target. It is only ever named to a provider; nothing connects to it.
TARGET = "http://127.0.0.1:18000"
PAGE = f"{TARGET}/ok"


def recordings(prefix):
    (folder,) = corpus("replies").glob(f"{prefix}-*")
    return {path.stem: json.loads(path.read_text(encoding="utf-8")) for path in folder.glob("*.json")}


def sent(origin):
    return [json.loads(seen.body) for seen in origin.requests if seen.body]


def code_of(entry):
    return entry.get("error", {}).get("code")


class Provider:
    """What the two have in common, so that one test can run against both."""

    def __init__(self, origin):
        self.origin = origin

    def settings(self, url=None, key=None, **own):
        chosen = {self.url_key: url or self.origin.url, **own} | ({self.secret_key: key} if key else {})
        return {self.name: chosen}

    def answer(self, body, status=200, **options):
        self.origin.serve(self.route, body, status=status, **options)


class Crawl4ai(Provider):
    name, route, url_key, secret_key = "crawl4ai", "/crawl", "url", "auth_header_value"

    def page(self, text="# Page\n\nText.", status=200, final=None, **more):
        result = {"success": True, "status_code": status, "redirected_url": final, "markdown": {"raw_markdown": text}}
        self.answer({"success": True, "results": [result | more]})

    def targets(self):
        return [url for payload in sent(self.origin) for url in payload["urls"]]


class Crw(Provider):
    name, route, url_key, secret_key = "crw", "/v1/scrape", "base_url", "api_key"

    def page(self, text="# Page\n\nText.", status=200, final=None, **more):
        warnings = [f"redirected_to: {final}"] if final else []
        data = {"markdown": text, "metadata": {"statusCode": status}, "warnings": warnings}
        self.answer({"success": True, "data": data | more})

    def targets(self):
        return [payload["url"] for payload in sent(self.origin)]
