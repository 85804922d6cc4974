"""What one record shows: its texts by their place in its markup, its links, and its price, date, rating and picture."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import islice, permutations, takewhile
from typing import NamedTuple

from turbohtml import Element, Node, Text

from portside.convert.html.dom import BLOCKS, HEADINGS, attr, children_of, is_longer, words
from portside.convert.html.write.links import image_source
from portside.data.amounts import CURRENCY_SIGN
from portside.urls import is_web, resolve

MAX_PARTS = 200
_MAX_PRICE_CHARS = 60

_CODES = "USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|SEK|NOK|DKK|PLN|CZK|BRL|MXN"
_CURRENCY = rf"(?:{CURRENCY_SIGN}|\b(?:{_CODES}|Rs\.?|kr\.?|лв\.?|руб\.?|zł|Kč))"
_FIGURE = r"\d{1,3}(?:[ .,'’]\d{2,3})*[ .,'’]\d{3}(?:[.,]\d\d?)?(?!\d)|\d+(?:[.,]\d\d?)?"
PRICE = re.compile(
    rf"{_CURRENCY} ?(?:{_FIGURE})(?:[kKM]\b)?|(?<![\d.,])(?:{_FIGURE})(?:,-)? ?(?:{_CURRENCY}|Ft\b|[元円원])(?! ?\d)"
)
TITLE_NAME = re.compile(r"title|headline|heading|(?<![a-z])name|Name|Title")
BEFORE_DATE = re.compile(
    r"^(?:last )?(?:posted|published|updated|added|opened|created)(?: on)?:?(?: |$)", re.IGNORECASE
)
_FORMER_NAME = re.compile(
    r"(?<![a-z])(?:was|old|before|compare|original|previous|former|list-?price|rrp|msrp|strike|crossed)"
)
_SALE_NAME = re.compile(r"(?<![a-z])(?:sales?|current|now|special|final|new)(?![a-z])")
_SALE_WORDS = re.compile(r"\b(?:now|sale(?: price)?|current price(?: is)?)\W*$", re.IGNORECASE)
_REGULAR_NAME = re.compile(r"regular|standard|retail|full-?price")
_OTHER_AMOUNT_NAME = re.compile(
    r"saving|(?<![a-z])save|shipping|delivery|unit-?price|salary|instal|monthly|financ|coupon"
)
_FORMER_WORDS = re.compile(
    r"\b(?:was|rrp|msrp|uvp|statt|reg|list price|original price|compare at|before)\W*$", re.IGNORECASE
)
_OTHER_AMOUNT_BEFORE = re.compile(
    r"(?:\b(?:save|saving|shipping|delivery|over|under|spare)\b\D{0,12}|[-−+] ?)$", re.IGNORECASE
)
_OTHER_AMOUNT_AFTER = re.compile(r" ?(?:off|shipping|delivery|cash|savings?)\b", re.IGNORECASE)
_RATING = re.compile(
    r"(?<![\d.,/])(\d{1,2}(?:[.,]\d\d?)?) ?(?:(?:out of|of|/|von|sur|de) ?(?:5|10)(?:\.0)?(?![\d/])|stars?\b|★|avg)",
    re.IGNORECASE,
)
_RATED = (
    "[class*=rating i], [class*=stars i], [data-rating],"
    "[aria-label*=star i], [aria-label*=rat i], [title*=star i], [title*=rat i]"
)
_NAMING = ("class", "data-testid", "itemprop")
_NUMBER_WORDS = ("one", "two", "three", "four", "five")
_ICON = re.compile(r"icon|avatar|badge|sprite|swatch|star|flag|\.svg")
# They are part of the text around them.
_PHRASING = frozenset({"b", "strong", "i", "em", "mark", "u", "sub", "sup", "br", "wbr", "abbr", "code", "q", "font"})


class _PriceKind(IntEnum):
    """The likeliest to be the current price comes first."""

    SALE = 1
    NAMED = 2
    UNNAMED = 3
    REGULAR = 4
    FORMER = 5
    STRUCK = 6


class Part(NamedTuple):
    # The tags and first classes from the record down to it.
    path: tuple[str, ...]
    # Its own tag and all its classes.
    style: str
    text: str
    # What the markup calls it: microdata first, then classes from the inside out.
    names: tuple[str, ...]
    is_heading: bool
    is_control: bool
    url: str
    # The words before it, as in "Location: Leeds".
    label: str = ""


class Record(NamedTuple):
    parts: list[Part]
    links: list[str]
    # Microdata that is not shown.
    properties: dict[str, str]
    price: str | None
    old_price: str | None
    date: str | None
    rating: str | None
    image: str | None
    # The name of its picture or its link, for a record that shows no title.
    label: str
    # The heading above it, in a list that has several.
    section: str | None = None


def read_record(elements: list[Element], base_url: str) -> Record:
    def select(selector: str) -> list[Element]:
        return [
            found for element in elements for found in [element] * element.matches(selector) + element.select(selector)
        ]

    texts = [found for element in elements for found in _texts(element, (element.tag,))][:MAX_PARTS]
    price, old_price = _prices([(element, text) for element, _, text in texts], elements)
    rating, rating_holder = _rating(select(f"[itemprop=ratingValue], {_RATED}"), texts)
    time = next(iter(select("time")), None)
    taken = {rating_holder, time}
    parts = [
        _part(element, path, text, base_url)
        for element, path, text in texts
        if element not in taken
        and not _only_repeats(text, (price, old_price))
        and not (time and element.closest("time") == time)
        and not (time and element == time.parent and BEFORE_DATE.fullmatch(text))
        and not element.closest("del, s, strike")
    ]
    links = [*filter(None, [elements[0].closest("a[href]")]), *select("a[href]")]
    images = [
        each for each in select("img") if not _ICON.search(f"{attr(each, 'class')} {attr(each, 'src')[-4:]}".lower())
    ]
    labels = [attr(each, name) for each in (*links, *images) for name in ("aria-label", "title", "alt")]
    unshown = select("[itemprop][content]")
    return Record(
        parts=_with_paths_joined(parts),
        links=list(filter(None, (_target(link, base_url) for link in links))),
        properties={attr(each, "itemprop"): attr(each, "content")[:200] for each in reversed(unshown)},
        price=price,
        old_price=old_price,
        date=(attr(time, "datetime") or words(time) or None) if time else None,
        rating=rating,
        image=next(
            (url for each in images if (source := image_source(each)) and (url := resolve(source, base_url))), None
        ),
        label=" ".join(next(filter(None, labels), "").split()),
    )


def _with_paths_joined(parts: list[Part]) -> list[Part]:
    """A name such as "owner / project" is one part, with the last of its links."""
    joined: list[Part] = []
    for part in parts:
        owner = joined[-2] if joined[1:] and joined[-1].text == "/" else None
        if owner and owner.url and part.url.startswith(f"{owner.url.rstrip('/')}/"):
            joined[-2:] = [part._replace(text=f"{owner.text}/{part.text}")]
        else:
            joined.append(part)
    return joined


def _texts(element: Element, path: tuple[str, ...]) -> Iterator[tuple[Element, tuple[str, ...], str]]:
    """Each run of text, with the element that holds it."""
    children = children_of(element)
    own = "".join(node.data for node in element if isinstance(node, Text))
    is_heading = element.matches(HEADINGS) and len(element.select("a[href]")) != 1
    is_inline = not element.select_one(f"{BLOCKS}, del, s")
    is_sentence = is_inline and (len(own.split()) > 3 or all(child.tag in _PHRASING for child in children))
    is_title_link = element.tag == "a" and is_inline and element.closest(HEADINGS) is not None
    # A title may be a maker and a model, each in an element of its own.
    is_title = is_inline and attr(element, "class").lower().endswith("title") and len(children) < 3
    is_title = is_title and all(child.tag == "span" for child in children) and not element.select_one("a")
    if (is_heading and is_inline) or is_sentence or is_title_link or is_title or _is_split_price(element):
        if text := _text_of(element):
            yield element, path, text
        return
    run: list[Node] = []
    for node in [*element, None]:
        if isinstance(node, Text) or (isinstance(node, Element) and node.tag in _PHRASING - {"br"} and own.strip()):
            run.append(node)
            continue
        if text := " ".join("".join(each.text for each in run).split()):
            yield element, path, text
        run = []
        if isinstance(node, Element):
            yield from _texts(node, (*path, signature(node)))


def _text_of(element: Element) -> str:
    if not element.select_one("br, sup"):
        return words(element)
    text = ""
    for node in element.descendants:
        if isinstance(node, Text):
            text += node.data
        elif isinstance(node, Element) and node.tag == "br":
            text += " "
        elif (
            isinstance(node, Element) and node.tag == "sup" and re.fullmatch(r"\d\d", node.text) and text[-1:].isdigit()
        ):
            # Raised cents.
            text += "."
    return " ".join(text.split())


def _is_split_price(element: Element) -> bool:
    """Whether it is one price, whose sign, units and cents have elements of their own."""
    if is_longer(element, 16) or element.select_one("del, s") or not PRICE.fullmatch(_text_of(element)):
        return False
    return not any(
        PRICE.fullmatch(_text_of(child)) and words(child) == words(element) for child in children_of(element)
    )


def _part(element: Element, path: tuple[str, ...], text: str, base_url: str) -> Part:
    around = [node for node in (element, *element.ancestors) if isinstance(node, Element)][: len(path)]
    links = element.select("a[href]")
    # In a heading such as "owner / project", the link that spells it all.
    whole = (each for each in links[1:] if attr(each, "href").rstrip("/").endswith(text.replace(" ", "")))
    link = element.closest("a[href]") or next(whole, links[0] if links else None)
    # A title that the page shortens is often whole in an attribute.
    if text.endswith(("...", "…")) and link and attr(link, "title").startswith(text.rstrip(". …")):
        text = attr(link, "title")
    names = [
        f"@{attr(node, 'itemprop')}" for node in around if node.attr("itemprop") and node.attr("itemscope") is None
    ]
    for node in around[: max(len(around) - 1, 1)][:3]:
        # More classes than this are a CSS framework's, which say how it looks.
        classes = attr(node, "class").split()
        names += [attr(node, "data-testid"), *(each for each in classes if len(classes) < 4 or TITLE_NAME.search(each))]
    return Part(
        path=path,
        style=f"{element.tag} {attr(element, 'class')}",
        text=text,
        names=tuple(filter(None, names)),
        is_heading=any(node.matches(HEADINGS) for node in around),
        is_control=any(node.matches("button, label, [role=button], .btn, .button") for node in around[:-1]),
        url=_target(link, base_url) if link else "",
    )


def _target(link: Element, base_url: str) -> str:
    href = attr(link, "href").strip()
    url = resolve(href, base_url) if href not in ("", "#") else ""
    return url if is_web(url) else ""


def _prices(texts: list[tuple[Element, str]], roots: list[Element]) -> tuple[str | None, str | None]:
    """The current price and the former one."""
    found: list[tuple[_PriceKind, str]] = []
    previous = ""
    for element, text in texts:
        for match in PRICE.finditer(text) if len(text) <= _MAX_PRICE_CHARS else ():
            before = text[: match.start()] or (previous if len(previous) < 20 else "").strip("-−+ ")
            if kind := _price_kind(element, roots, before, text[match.end() :]):
                found.append((kind, match[0]))
        previous = text
    found.sort(key=lambda each: each[0])
    price = next((text for kind, text in found if kind < _PriceKind.STRUCK), None)
    former = (text for kind, text in reversed(found) if kind >= _PriceKind.REGULAR and text != price)
    if old_price := next(former, None):
        return price, old_price
    # Only a style sheet strikes out the former price, but a discount such as "-20%" tells which of two it is.
    amounts = {text: float(re.sub(r"\D", "", re.sub(r"[.,](\d\d?)\D*$", "", text)) or 0) for _, text in found[:4]}
    percents = [int(each) for _, text in texts if len(text) < 20 for each in re.findall(r"(\d\d?) ?%", text)]
    for lower, higher in permutations(amounts, 2):
        if amounts[lower] < amounts[higher] and any(
            abs(100 - 100 * amounts[lower] / amounts[higher] - each) < 3 for each in percents
        ):
            return lower, higher
    return price, None


def _price_kind(element: Element, roots: list[Element], before: str, after: str) -> _PriceKind | None:
    """None for an amount that is no price, such as a saving."""
    around = takewhile(lambda node: node not in roots, (element, *islice(element.ancestors, 2)))
    marks = (attr(node, name) for node in around if isinstance(node, Element) for name in _NAMING)
    name = re.sub("(?<=[a-z])(?=[A-Z])|_", "-", " ".join(marks)).lower()
    rest = PRICE.sub("", before + after)
    if "price" not in name and (len(rest) > 30 or (after.strip() and element.closest(HEADINGS))):
        return None
    if element.closest("del, s, strike"):
        return _PriceKind.STRUCK
    if _FORMER_NAME.search(name) or _FORMER_WORDS.search(before):
        return _PriceKind.FORMER
    if _OTHER_AMOUNT_NAME.search(name) or _OTHER_AMOUNT_BEFORE.search(before) or _OTHER_AMOUNT_AFTER.match(after):
        return None
    if _REGULAR_NAME.search(name):
        return _PriceKind.REGULAR
    if _SALE_NAME.search(name) or _SALE_WORDS.search(before):
        return _PriceKind.SALE
    return _PriceKind.NAMED if "price" in name else _PriceKind.UNNAMED


def _only_repeats(text: str, prices: tuple[str | None, ...]) -> bool:
    """Whether it says no more than these prices do, as "Now $5" does."""
    rest = PRICE.sub(lambda match: "" if match[0] in prices else match[0], text)
    return rest != text and not re.search(r"\d|/", rest) and len(rest) < 16


def _rating(
    rated: list[Element], texts: list[tuple[Element, tuple[str, ...], str]]
) -> tuple[str | None, Element | None]:
    """The rating, and the element that holds nothing more."""
    for element in rated:
        text = words(element)
        if given := attr(element, "content") or attr(element, "data-rating"):
            return given, element
        if said := _RATING.search(f"{attr(element, 'aria-label')} ; {attr(element, 'title')} ; {text}"):
            return said[1], element if len(text) < 20 else None
        if re.fullmatch(r"★? ?(?:10|\d)(?:[.,]\d\d?)? ?★?", text) and not re.search(
            "count|total", attr(element, "class")
        ):
            return text.strip("★ "), element
        if word := set(attr(element, "class").lower().split()).intersection(_NUMBER_WORDS):
            return str(_NUMBER_WORDS.index(word.pop()) + 1), element
    for element, _, text in texts:
        if re.fullmatch("[★☆]{3,10}", text):
            return str(text.count("★")), element
        if (
            len(text) < 30
            and (said := _RATING.search(text))
            and float(said[1].replace(",", ".")) <= 10
            and re.search(r"(?i)out of|★|\d[.,]\d", text)
        ):
            return said[1], None
    return None, None


def signature(element: Element) -> str:
    return _signature(element.tag, attr(element, "class"))


@lru_cache(maxsize=10_000)
def _signature(tag: str, classes: str) -> str:
    """Its tag and its first class, without numbers such as a post's id."""
    first = re.sub(r"(?<=[-_])\d+$|^(?:odd|even|first|last)$", "", "".join(classes.lower().split()[:1]))
    return f"{tag}.{first}" if first else tag
