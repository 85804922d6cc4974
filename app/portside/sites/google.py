"""Google Docs, Sheets, Slides and Drive files that are shared by link: their export."""

import re
from dataclasses import replace
from functools import partial
from urllib.parse import parse_qsl, urlencode, urljoin

from httpx2 import URL

from portside.api.errors import UnreadableDocumentError
from portside.call.call import Call
from portside.document.parse import without_data_urls
from portside.net.response import Response
from portside.net.urls import shown
from portside.sites.client import Client, NotApplicable, ReaderError, SiteReader, checked

DOCS, DRIVE = "https://docs.google.com", "https://drive.google.com"

_PATTERN = re.compile(
    r"(?:docs|drive)\.google\.com(?:/a/[^/]+)?/(?:(?P<kind>document|spreadsheets|presentation|file)(?:/u/\d+)?/d/"
    r"(?P<published>e/)?(?P<id>[\w-]{2,})(?:/(?:u/\d+/?)?(?:edit|view|preview|htmlview|mobilebasic|present|pub|pubhtml)?)?"
    r"|(?:u/\d+/)?(?:open|uc))"
)
# In order of preference. Unlike Markdown, a docx shows which text is hidden.
_EXPORTS = {"document": ("docx", "md"), "spreadsheets": ("xlsx",), "presentation": ("pptx",)}
_DOWNLOAD_HOST = re.compile(r"(?:.+\.)?(?:google|googleusercontent)\.com")
_PRIVATE = (
    "This Google file is private: it is not shared with anyone who has the link. Ask its owner to share it, or sign in "
    "with browse and give its session."
)


async def _read(client: Client, url: re.Match[str]) -> Response:
    asked = client.target.url
    params = dict(parse_qsl(f"{asked.query.decode()}&{asked.fragment}"))
    file_id = url["id"] or params.get("id", "")
    if not re.fullmatch(r"[\w-]+", file_id) or (url["published"] and url["kind"] != "spreadsheets"):
        raise NotApplicable
    client = replace(client, call=replace(client.call, before_request=partial(_check_hop, client.call)))
    if url["kind"] in _EXPORTS:
        response = await _export(client, url["kind"], f"{url['published'] or ''}{file_id}", params)
    else:
        response = await _download(client, file_id, params)
    # With its fragment, which tells that the tab was chosen here.
    return replace(response, url=shown(asked) + (f"#{asked.fragment}" if "gid=" in asked.fragment else ""))


async def _check_hop(call: Call, hop: URL) -> None:
    if hop.host == "accounts.google.com":
        raise UnreadableDocumentError(_PRIVATE)
    if call.before_request:
        await call.before_request(hop)


async def _export(client: Client, kind: str, file_id: str, params: dict[str, str]) -> Response:
    query: dict[str, str] = {name: params[name] for name in ("resourcekey", "gid") if name in params}
    is_published = file_id.startswith("e/")
    action, key = ("pub", "output") if is_published else ("export", "format")
    for name in ("csv",) if kind == "spreadsheets" and ("gid" in query or is_published) else _EXPORTS[kind]:
        response = await _get(client, f"{DOCS}/{kind}/d/{file_id}/{action}?{urlencode({key: name, **query})}")
        if response.status_code < 400:
            break
    if _is_page(checked(response)):
        raise UnreadableDocumentError(_PRIVATE)
    if kind == "document" and response.content_type.startswith("text/"):
        text = await client.call.workers.run(without_data_urls, response.body.decode(errors="replace"))
        return replace(response, body=text.encode())
    if name == "csv":
        tab = (
            f"the tab with gid {query['gid'][:20]}. For all tabs, leave gid out" if "gid" in query else "the first tab"
        )
        return response.with_warnings(f"This is only {tab}.")
    return response


async def _download(client: Client, file_id: str, params: dict[str, str]) -> Response:
    key = {"resourcekey": params["resourcekey"]} if "resourcekey" in params else {}
    response = await _get(client, f"{DRIVE}/uc?{urlencode({'export': 'download', 'id': file_id, **key})}")
    if response.status_code == 500:
        # A native document has no file, and this redirects to its editor.
        editor = READER.matches(URL((await _get(client, f"{DRIVE}/open?id={file_id}")).url))
        if editor and editor["kind"] in _EXPORTS:
            return await _export(client, editor["kind"], file_id, params)
    if not _is_page(checked(response)):
        return response
    confirmed = await client.call.workers.run(_confirmation_url, response.body, response.url)
    cookies = "; ".join(each.partition(";")[0] for each in response.headers.get_list("set-cookie"))
    is_same_host = URL(confirmed).host == URL(response.url).host
    response = checked(await _get(client, confirmed, {"cookie": cookies} if cookies and is_same_host else None))
    if _is_page(response):
        raise ReaderError("Drive did not give the file.")
    return response


def _confirmation_url(page: bytes, url: str) -> str:
    """A file that is too large for the virus scan comes after a form. Runs in a worker."""
    import turbohtml

    tree = turbohtml.parse(page.decode(errors="replace"))
    if refusal := tree.select_one(".uc-error-subcaption"):
        raise UnreadableDocumentError(f"Drive refuses this file, and says: {' '.join(refusal.text.split())[:300]}")
    if not (form := tree.select_one("#download-form")):
        raise UnreadableDocumentError(_PRIVATE)
    action = URL(urljoin(url, form.attr("action") or ""))
    if action.scheme != "https" or not _DOWNLOAD_HOST.fullmatch(action.host):
        raise ReaderError("Drive's form leads to another site.")
    fields = {each.attr("name") or "": each.attr("value") for each in form.select("input[type=hidden][name]")}
    return str(action.copy_merge_params(fields))


async def _get(client: Client, url: str, headers: dict[str, str] | None = None) -> Response:
    response = await client.get(url, allow=range(600), headers=headers)
    if response.status_code in (401, 403):
        raise UnreadableDocumentError(_PRIVATE)
    return response


def _is_page(response: Response) -> bool:
    return "html" in response.content_type and "content-disposition" not in response.headers


READER = SiteReader(
    "google", _PATTERN, _read, f"{DOCS}/spreadsheets/d/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms/edit#gid=0"
)
