"""Where a page leads: all its links, for a crawler, and the page that follows it."""

import re
from dataclasses import replace
from itertools import compress, islice
from urllib.parse import urlsplit

import turbohtml
from turbohtml import Element

from portside.convert.html.dom import attr, names, words
from portside.document.model import Metadata
from portside.urls import is_web, resolve

MAX_HREFS = 30_000
MAX_LINK_TEXT_CHARS = 200

MAX_LABEL_CHARS = 30
# How many elements out from a link its pager may be.
MAX_PAGER_DISTANCE = 4
MAX_CANDIDATES = 40

_NEXT_PAGE = (
    r"next page|older (?:posts|entries|articles)|nächste seite|page suivante|página siguiente|siguiente página"
    r"|próxima página|página seguinte|pagina successiva|volgende pagina|następna strona|nästa sida|sonraki sayfa"
    r"|следующая страница|наступна сторінка|[下后後]一?[页頁]|次のページへ?|다음 ?페이지|الصفحة التالية|trang sau"
)
# These also label a form's next step, a slide or a mere "read on", so they need a second sign.
_NEXT = (
    r"next|older|(?:(?:load|show) )?more(?: results| products| items| posts)?|weiter|nächste|vor|suivante?|siguiente"
    r"|próxim[ao]|seguinte|successiv[ao]|avanti|volgende"
    r"|następna|dalej|další|nästa|neste|næste|seuraava|sonraki|далее|дальше|впер[её]д|следующая|далі|次へ?|다음"
    r"|下一[章节節]|التالي|הבא|अगला|ถัดไป|berikutnya|selanjutnya|tiếp"
)
_LABEL = re.compile(rf"\W*(?:(?:go to (?:the )?)?(?P<page>{_NEXT_PAGE})|{_NEXT})\W*|[>›»→❯]")
_DECLARED = ":is(link, a):is([rel~=next i], [accesskey=n])[href]"
_NAMED = "a[href]:is([class*=next], [class*=Next], [aria-label^=next i], li.next > *)"
_PAGER = re.compile(r"pag(?:er|ina|ing|e-?(?:nav|num|link)|es\b)|nav-?(?:links|header|footer)|prev-?next")
_NOT_PAGES = re.compile(r"carousel|slide|swiper|gallery|lightbox|calendar|comment|review|related|disabled")
_PAGE_NUMBER = re.compile(r"[?&](?:[a-z_]*page\w*|_?pgn?|pn|start\w*|offset|after|cursor)=|/page[/-]?\d", re.IGNORECASE)
_NUMBER = re.compile(r"(?:[-_/]p?\d{1,3}(?:/|\.\w{2,5})?(?:\?.*)?|[/\w.]{0,6}\?(?:.*&)?(?:pi?|next)=\d{1,9}(?:&.*)?)")
_BACK = re.compile(r"\W*(?:prev|previous|up|zurück|précédent|anterior|назад|上一[页章节]|前へ)\W*", re.IGNORECASE)
# What follows a post or a product is another one, though the page may call it next.
_ITEM_KINDS = frozenset({"blogposting", "newsarticle", "product"})
_ITEM = re.compile(r"(?<![a-z])(?:posts?|article|blog\w*|news|product\w*|item|abs)(?![a-z])")
_ITEM_PATH = re.compile(r"/(?:blogs?|posts?|news|stories|(?:19|20)\d\d)/.")


def with_navigation(tree: turbohtml.Document, metadata: Metadata, kinds: set[str]) -> Metadata:
    """Call it before anything is removed from the tree."""
    elements = tree.select("a[href], area[href], frame[src], iframe[src]")[:MAX_HREFS]
    texts = [(" ".join(link.text.split()) or _label_of(link))[:MAX_LINK_TEXT_CHARS] for link in elements]
    addresses = [link.attr("href") or attr(link, "src") for link in elements]
    canonical = tree.select_one("link[rel~=canonical i][href]")
    canonical_url = resolve(attr(canonical, "href"), metadata.base_url) if canonical else ""
    robots = " ".join(attr(meta, "content") for meta in tree.select("meta[name=robots i]"))
    labelled = list(compress(elements, map(_is_next_label, texts)))
    return replace(
        metadata,
        hrefs=tuple(zip(texts, addresses, strict=True)),
        next_url=_find_next_url(tree, labelled, metadata, kinds),
        canonical_url=canonical_url if is_web(canonical_url) else None,
        nofollow=re.search(r"(?i)\bnofollow\b|(?<!:)(?<!: )\bnone\b", robots) is not None,
    )


def _label_of(link: Element) -> str:
    image = link.select_one("img[alt]") or link
    return " ".join((link.attr("aria-label") or link.attr("title") or attr(image, "alt")).split())


def _is_next_label(text: str) -> bool:
    """Whether a link with this text may lead to the next page."""
    return len(text) <= MAX_LABEL_CHARS and _LABEL.fullmatch(text.lower()) is not None


def _find_next_url(
    tree: turbohtml.Document, labelled: list[Element], metadata: Metadata, kinds: set[str]
) -> str | None:
    """A declared link comes before a pager's. Links that disagree give None, as a wrong URL is worse than none."""
    here = resolve(metadata.url, "").partition("#")[0]
    is_item = bool(metadata.published or kinds & _ITEM_KINDS or _ITEM_PATH.search(here))
    for links, is_declared in ((tree.select(_DECLARED), True), ([*labelled, *tree.select(_NAMED)], False)):
        targets = set()
        for link in links[:MAX_CANDIDATES]:
            target = resolve(attr(link, "href"), metadata.base_url).partition("#")[0]
            if _is_on_site(target, here) and _continues(link, target, here, is_item=is_item, is_declared=is_declared):
                targets.add(target)
        if targets:
            return targets.pop() if len(targets) == 1 else None
    return None


def _continues(link: Element, target: str, here: str, *, is_item: bool, is_declared: bool) -> bool:
    around = [node for node in (link, *islice(link.ancestors, MAX_PAGER_DISTANCE)) if isinstance(node, Element)]
    around = [node for node in around if node.tag not in ("body", "html", "main", "article")]
    name = " ".join(f"{names(node)} {attr(node, 'aria-label').lower()}" for node in around)
    if link.tag == "a" and _NOT_PAGES.search(name):
        return False
    label = _LABEL.fullmatch((words(link) or attr(link, "aria-label") or attr(link, "title")).lower())
    if (label and label["page"]) or _is_numbered(target, here) or attr(link, "accesskey") == "n":
        return True
    if is_item or _ITEM.search(f"{names(link)} {words(link)[:MAX_LABEL_CHARS].lower()}") or "post" in name:
        return False
    # Only a manual's own "Next" has neither a number nor a pager around it, and then "Previous" or "Up" is beside it.
    return is_declared or bool(_PAGER.search(name) or (label and _has_back_link(around[-1])))


def _has_back_link(bar: Element) -> bool:
    return any(_BACK.fullmatch(words(link)) for link in bar.find_all("a", limit=MAX_CANDIDATES))


def _is_numbered(target: str, here: str) -> bool:
    """Whether it is this address with a page number."""
    stem = re.sub(r"(?:[-_/]\d{1,3})?(?:/|\.\w{2,5})?$", "", here.partition("?")[0])
    rest = target.removeprefix(stem) if target.startswith(stem) else ""
    return bool(_PAGE_NUMBER.search(target) or _NUMBER.fullmatch(rest))


def _is_on_site(target: str, here: str) -> bool:
    if not is_web(target) or target.rstrip("/") == here.rstrip("/"):
        return False
    try:
        return len({(urlsplit(url).hostname or "").removeprefix("www.") for url in (target, here or target)}) == 1
    except ValueError:
        return False
