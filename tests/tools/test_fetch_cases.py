"""The `document` and `fetch` groups of the `cases` data set."""

import pytest

from tests.support.cases import find_case, shortcomings
from tests.support.needs import program

FEEDS = ["feed-caption", "feed-lines", "feed-authors", "feed-date", "feed-issued", "feed-media"]
OFFICE = ["epub-prefix", "epub-toc", "epub-styles", "slide-order"]
PAGES = ["slow-refresh", "find-ligature", "comment-heading"]
PDFS = ["line-numbers", "pasted-scan", "portfolio", "span-down", "xfa-form"]


@pytest.mark.parametrize("name", FEEDS + OFFICE + PAGES + PDFS)
def test_case(service, origin, name):
    if name == "pasted-scan":
        program("tesseract")
    assert shortcomings(find_case(name), service, origin) == []
