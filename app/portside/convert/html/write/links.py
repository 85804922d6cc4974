"""Write links, images and embedded frames, and list the links that were written."""

import re
from functools import cached_property
from itertools import islice

from turbohtml import Element, Text

from portside.convert.html.dom import HEADINGS, attr, first_text, is_crowded, parent_of, words
from portside.convert.html.write.marks import HEADING, LITERAL, VERBATIM, anchors_in, has_word, plain, unmarked
from portside.document import markdown
from portside.document.markdown import one_line
from portside.document.model import MAX_LINKS
from portside.urls import is_web, resolve

# An image that is smaller on both sides is an icon.
MIN_PICTURE_PX = 100
TRACKING_PIXEL_PX = 2

_PERMALINK = re.compile(r"[#¶§🔗⚓︎\ue000-\uf8ff\u200b\s]*|permalink|link|anchor", re.IGNORECASE)
_IMAGE = re.compile(f"\0#i;.*?{markdown.END}")
_FILE = re.compile(
    r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|csv|txt|epub|zip|t?gz|xz|exe|dmg|mp[34])(?:$|[?#])", re.IGNORECASE
)
_BLOCK_LINE = re.compile(f"[ >]|- |[0-9]+\\. |{LITERAL}|{VERBATIM}[|-]|(?:\0#m;)?\\$\\$")

_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-actualsrc")
IMAGE_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg)(?:$|\?)", re.IGNORECASE)


def _bracketed(text: str) -> str:
    """Text that is safe between `[` and `]`."""
    if text.count("[") != text.count("]") or ("]" in text and "]" in re.sub(r"\[[^\[\]]*\]", "", text)):
        text = re.sub(r"[\[\]]", rf"{VERBATIM}\\\g<0>", text)
    return f"{text} " if text.endswith("\\") else text


def _destination(url: str) -> str:
    is_unbalanced = ("(" in url or ")" in url) and re.search(r"[()]", re.sub(r"\([^()]*\)", "", url))
    return url.replace("(", "%28").replace(")", "%29") if is_unbalanced else url


def _stands_alone(image: Element) -> bool:
    holder = image.closest("figure, p")
    return holder is not None and (holder.tag == "figure" or not (is_crowded(holder, 8) or words(holder)))


def _icon_label(link: Element, url: str) -> str:
    name = url.partition("?")[0].rstrip("/").rpartition("/")[2]
    return one_line(attr(link, "aria-label") or attr(link, "title")) or (name if _FILE.search(name) else "Link")


class LinkWriter:
    def __init__(self, body: Element, base_url: str, page_url: str) -> None:
        self.body = body
        self.base_url = base_url
        self.page_url = resolve(page_url, "").partition("#")[0]
        # The text of the first link to each URL.
        self.listed: dict[str, str] = {}

    def image(self, element: Element, _: str) -> str:
        alt = one_line(attr(element, "alt"))
        sides = [int(side) for name in ("width", "height") if re.fullmatch("[0-9]{1,5}", side := attr(element, name))]
        if "emoji" in attr(element, "class") or (alt and not has_word(alt)):
            return alt
        if min(sides, default=MIN_PICTURE_PX) <= TRACKING_PIXEL_PX:
            return ""
        is_avatar = "avatar" in attr(element, "class") + attr(element, "src")[:300]
        is_icon = is_avatar or max(sides, default=MIN_PICTURE_PX) < MIN_PICTURE_PX
        if not alt and (is_icon or not _stands_alone(element)):
            return ""
        source = "" if is_icon else image_source(element)
        url = resolve(source, self.base_url) if source else ""
        return markdown.image(_bracketed(alt), _destination(url), is_quoted=True) if url or alt else ""

    def frame(self, element: Element, _: str) -> str:
        url = resolve(attr(element, "src"), self.base_url) if attr(element, "src") else ""
        label = one_line(attr(element, "title"))
        if not label and (element.tag == "frame" or re.search("embed|player", url)):
            label = "Embedded content"
        return f"\n\n{self._linked(label, url)}\n\n" if label and is_web(url) else ""

    def recording(self, element: Element, _: str) -> str:
        source = attr(element, "src") or attr(element, "data-src")
        url = resolve(source, self.base_url) if source else ""
        label = one_line(attr(element, "title") or attr(element, "aria-label")) or element.tag.capitalize()
        is_backdrop = element.matches("[autoplay][muted]:not([controls])") and not element.closest("figure, p")
        return f"\n\n{self._linked(label, url)}\n\n" if is_web(url) and not is_backdrop else ""

    def link(self, element: Element, text: str) -> str:
        reference = element.attr("href")
        if reference is None:
            return text
        url, label = resolve(reference, self.base_url), unmarked(text).strip()
        stays_here = reference.startswith("#") or url.partition("#")[0] == self.page_url
        if "#" in reference and _PERMALINK.fullmatch(label) and (stays_here or not label.isalpha()):
            return anchors_in(text)
        in_title = element.closest(f"{HEADINGS}, dt") or HEADING.search(text)
        if not label and is_web(url) and not stays_here and not in_title and self._is_needed_icon(element, reference):
            return text + self._linked(_icon_label(element, url), url)
        if not url or not label or reference == "#" or url.startswith("mailto:?") or (stays_here and in_title):
            return text
        if element.select_one("img") and not element.text.strip():
            if IMAGE_FILE.search(url):
                return text
            return self._linked_image(one_line(attr(element.select("img")[0], "alt")), reference, url)
        inner = text.strip()
        has_blocks = "\n" in inner and any(not line.strip() or _BLOCK_LINE.match(line) for line in inner.split("\n"))
        if has_blocks or HEADING.search(text):
            return self._linked_card(text, url)
        # Straight after "!", a link would be read as an image.
        before = element.previous_sibling
        gap = " " if isinstance(before, Text) and before.data.endswith("!") else ""
        return text.replace(inner, gap + self._linked(one_line(inner), url), 1)

    def _is_needed_icon(self, icon: Element, reference: str) -> bool:
        """Whether a link without words leads to a file, or belongs to a table's row or a line of text."""
        line = icon.closest("td, li, p, dd")
        belongs = line is not None and (line.tag == "td" or bool(first_text(line) and not line.select_one("div")))
        is_wanted = _FILE.search(reference) or (belongs and not IMAGE_FILE.search(reference))
        return bool(is_wanted) and reference not in self._titles and not icon.select_one("img[src*=avatar], .avatar")

    def _linked_image(self, alt: str, reference: str, url: str) -> str:
        """A thumbnail mostly repeats the link on the title beside it."""
        title = self._titles.get(reference)
        if title is None:
            return self._linked(alt, url) if alt else ""
        return "" if alt in title else markdown.image(_bracketed(alt), "")

    @cached_property
    def _titles(self) -> dict[str, str]:
        return {attr(link, "href"): text for link in self.body.select("a[href]") if (text := unmarked(words(link)))}

    def _linked_card(self, text: str, url: str) -> str:
        """Markdown cannot link blocks, so the link goes on the heading, or else on the first line of text."""
        lines = text.split("\n")
        for at, line in enumerate(lines):
            if heading := HEADING.match(line):
                lines[at] = heading[0] + self._linked(line[heading.end() :], url)
                break
        else:
            plain = (at for at, line in enumerate(lines) if has_word(line) and not _BLOCK_LINE.match(line))
            first = next((at for at in plain if not markdown.unmarked(lines[at]).startswith("![")), None)
            if first is None:
                lines += ["", self._linked(url, url)]
            else:
                lines[first] = lines[first].replace(inner := lines[first].strip(), self._linked(inner, url), 1)
        return "\n\n" + "\n".join(lines) + "\n\n"

    def _linked(self, text: str, url: str) -> str:
        label = unmarked(text)
        if (
            len(self.listed) < MAX_LINKS
            and url not in self.listed
            and is_web(url)
            and url.partition("#")[0] != self.page_url
        ):
            self.listed[url] = one_line(plain(_IMAGE.sub("", text)))
        if label in (url, url.removeprefix("mailto:"), url.removesuffix("/")):
            return anchors_in(text) + markdown.autolink(url) if is_web(url) else text
        return markdown.link(_bracketed(text), _destination(url), is_quoted=True)


def image_source(image: Element) -> str:
    """The image's real address, where `src` may only be a placeholder for lazy loading."""
    sources = [attr(image, name).strip() for name in (*_LAZY_SOURCES, "src")]
    parent = parent_of(image)
    siblings = islice(image.previous_siblings, 8) if parent and parent.tag == "picture" else ()
    for offer in (image, *(sibling for sibling in siblings if isinstance(sibling, Element))):
        sources += [first.rstrip(",") for name in ("data-srcset", "srcset") for first in attr(offer, name).split()[:1]]
    if found := next((source for source in sources if source and not source.startswith("data:")), ""):
        return found
    values = (attr(image, name) for name in image.attrs if name.startswith("data-"))
    return next((value for value in values if value.startswith(("http", "/")) and IMAGE_FILE.search(value)), "")
