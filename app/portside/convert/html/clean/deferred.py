"""Put in place the content that a browser would: streamed segments, shadow roots, inline frames and `noscript`."""

import turbohtml
from turbohtml import Element, Node, Text

from portside.convert.html.dom import adjacent, attr, discard, outermost, parent_of, size

MIN_NOSCRIPT_CHARS = 150
MAX_FRAME_DEPTH = 2


def place_streamed(body: Element) -> None:
    """React sends late content as hidden `S:n` segments, each for the placeholder `B:n` or `P:n`."""
    slots = {attr(slot, "id").replace("P:", "S:").replace("B:", "S:"): slot for slot in body.select("template[id]")}
    for segment in body.select("[hidden][id*='S:']"):
        del segment.attrs["hidden"]
        slot = slots.pop(attr(segment, "id"), None)
        if slot is not None and slot.parent is not None and segment not in slot.ancestors:
            if "B:" in attr(slot, "id"):
                _remove_fallback(slot)
            slot.replace_with(segment)


def _remove_fallback(slot: Element) -> None:
    """Remove the loading notice, which runs from the placeholder to the comment `/$`."""
    fallback: list[Element | Text] = []
    for node in slot.next_siblings:
        if isinstance(node, Element) and node.tag == "template":
            return
        if not isinstance(node, Element | Text):
            for waiting in fallback if node.html == "<!--/$-->" else ():
                waiting.extract()
            return
        fallback.append(node)


def open_shadow_roots(body: Element) -> None:
    for template in reversed(body.select("template[shadowrootmode]")):
        host = parent_of(template)
        if host is None:
            continue
        template.extract()
        assigned: dict[str, list[Node]] = {}
        for child in host:
            assigned.setdefault(attr(child, "slot") if isinstance(child, Element) else "", []).append(child)
        host.clear()
        host.extend([node for content in template for node in content.children])
        for slot in host.select("slot"):
            # A slot with nothing for it shows its own content.
            nodes = assigned.pop(attr(slot, "name"), [])
            if any(isinstance(node, Element) or node.text.strip() for node in nodes):
                slot.clear()
                slot.extend(nodes)
            slot.unwrap()


def open_inline_frames(body: Element) -> None:
    """A frame whose document is written into its `srcdoc` attribute."""
    for _ in range(MAX_FRAME_DEPTH):
        for frame in body.select("iframe[srcdoc]:not([width='0'], [width='1'], [height='0'], [height='1'])"):
            content = turbohtml.parse_fragment(attr(frame, "srcdoc"), positions=False)
            del frame.attrs["srcdoc"]
            # A video's frame often has only a poster here, and its address in `src`.
            if not attr(frame, "src") or content.select_one("p, h1, h2, li, td, pre"):
                frame.replace_with(Element("div", dict(frame.attrs), list(content)))


def resolve_noscript(body: Element) -> None:
    """Keep a `noscript` that holds most of the text. Of the others, only an image's address is of use."""
    fallbacks = outermost(body, "noscript")
    total = size(body) if any(size(fallback) >= MIN_NOSCRIPT_CHARS for fallback in fallbacks) else 0
    for fallback in fallbacks:
        if (count := size(fallback)) >= MIN_NOSCRIPT_CHARS and 2 * count > total:
            fallback.tag = "div"
            continue
        image, lazy = fallback.select_one("img[src]"), adjacent(fallback.previous_siblings)
        if image and lazy and lazy.tag == "img":
            lazy.attrs["data-src"] = attr(image, "src")
        discard(fallback)
