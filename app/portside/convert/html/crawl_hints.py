"""What a page tells a crawler beyond its links: which links act, its translations, and its manual's indexes."""

import re
from dataclasses import replace

import turbohtml

from portside.convert.html.dom import attr
from portside.document.model import Metadata
from portside.urls import is_web, resolve

_MAX_TRANSLATIONS = 300
_METHODS = ("data-method", "data-turbo-method")
_ACTING = (
    "a[href]:is([data-method], [data-turbo-method], [data-confirm], [data-turbo-confirm], [onclick*='confirm('],"
    "[hx-post], [hx-put], [hx-patch], [hx-delete], .link-action)"
)
_PASSWORD = (
    "input[type=password i]:not(nav *, header *, footer *, aside *, dialog *, [hidden] *, .modal *, [class*=sidebar] *)"
)
_SPHINX_SCRIPT = re.compile(r"(.*)_static/(?:documentation_options|doctools)\.js")
_MKDOCS_ROOT = re.compile(r"""base(?:_url\s*=|":)\s*["']((?:\.\.?/?)+)["']""")
_MDBOOK_ROOT = re.compile(r"""path_to_root\s*=\s*["']([./]*)["']""")
_MDBOOK_INDEX = re.compile(r"""path_to_searchindex_js\s*=\s*["']([^"']+)""")
_MAX_SCRIPT_CHARS = 5000


def with_crawl_hints(tree: turbohtml.Document, metadata: Metadata) -> Metadata:
    """Call it before anything is removed from the tree."""
    acting = [link for link in tree.select(_ACTING) if not any(attr(link, name).lower() == "get" for name in _METHODS)]
    # "Show" and "Delete" may share an address.
    plain = {attr(link, "href") for link in tree.select(f"a[href]:not({_ACTING})")} if acting else set()
    indexes = (resolve(address, metadata.base_url) for address in _indexes(tree))
    return replace(
        metadata,
        action_hrefs=tuple({attr(link, "href") for link in acting} - plain),
        translations=_translations(tree),
        indexes=tuple(filter(is_web, indexes)),
        asks_password=len(tree.select(_PASSWORD)) == 1,
    )


def _translations(tree: turbohtml.Document) -> tuple[str, ...]:
    root = tree.select_one("html[lang]")
    own = (attr(root, "lang").lower().partition("-")[0] if root else "", "x")
    links = tree.select(":is(a, link)[hreflang][href]")[:_MAX_TRANSLATIONS]
    return tuple(attr(link, "href") for link in links if attr(link, "hreflang").lower().partition("-")[0] not in own)


def _indexes(tree: turbohtml.Document) -> list[str]:
    scripts = tree.select("script")
    declared = tree.select_one("html[data-content_root], script[data-url_root]")
    roots = [attr(declared, "data-content_root") or attr(declared, "data-url_root")] if declared else []
    roots += (found[1] for script in scripts if (found := _SPHINX_SCRIPT.match(attr(script, "src"))))
    if roots:
        root = roots[0].partition("#")[0]
        # The search index does not say that each page is a folder, so the fragment does.
        builder = "#dirhtml" if tree.select_one("link:is([rel=index], [rel=search])[href$='/']") else ""
        return [f"{root}objects.inv", f"{root}searchindex.js{builder}"]
    source = "\n".join(script.text[:_MAX_SCRIPT_CHARS] for script in scripts)
    if found := _MDBOOK_ROOT.search(source):
        named = _MDBOOK_INDEX.search(source)
        return [f"{found[1]}toc.html", named[1] if named else f"{found[1]}searchindex.js"]
    if found := _MKDOCS_ROOT.search(source):
        return [f"{found[1].rstrip('/')}/search/search_index.json"]
    if tree.select_one("meta[name=generator i][content^=mkdocs i]"):
        return ["search/search_index.json"]
    return ["sitemap.xml", "/sitemap.xml"] if tree.select_one("meta[name=generator i][content^=Docusaurus]") else []
