"""The addresses of images."""

import re
from itertools import islice

from turbohtml import Element

from portside.convert.html.dom import attr, parent_of

_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-actualsrc")
IMAGE_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg)(?:$|\?)", re.IGNORECASE)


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
