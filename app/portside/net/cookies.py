"""The cookies of one download, from each redirect or refresh to the next."""

import httpx2


class CookieJar:
    def __init__(self) -> None:
        self._cookies = httpx2.Cookies()
        # The host and the name of each cookie that a response set or deleted.
        self._changed: set[tuple[str, str]] = set()

    def extract(self, response: httpx2.Response) -> None:
        # Latin-1 carries any bytes through unchanged.
        lines = httpx2.Headers([pair for pair in response.headers.raw if pair[0].lower() == b"set-cookie"], "latin-1")
        if lines:
            copy = httpx2.Response(200, request=response.request)
            copy.headers = lines
            self._cookies.extract_cookies(copy)
            self._changed |= {(response.request.url.host, _name(line)) for line in lines.get_list("set-cookie")}

    def apply(self, request: httpx2.Request) -> None:
        """What the site set takes the place of the caller's cookie of that name, and what it deleted goes."""
        if not self._changed:
            return
        request.headers.encoding = "latin-1"
        given = request.headers.pop("cookie", "")
        self._cookies.set_cookie_header(request)
        held = {cookie.name for cookie in self._cookies.jar}
        deleted = (name for host, name in self._changed if host == request.url.host and name not in held)
        if header := merge_cookies(given, request.headers.get("cookie", ""), *deleted):
            request.headers["Cookie"] = header


def merge_cookies(older: str, newer: str, *deleted: str) -> str:
    """One Cookie header from two. Of a name in both, the newer value stays."""
    replaced = {*map(_name, newer.split(";")), *deleted}
    kept = (pair.strip() for pair in older.split(";") if _name(pair) not in replaced)
    return "; ".join(filter(None, (*kept, newer)))


def _name(pair: str) -> str:
    return pair.partition("=")[0].strip()
