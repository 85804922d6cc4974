"""Tell when a page states a count of comments or replies, and its text has far fewer."""

import re
from collections import Counter
from typing import cast

from turbohtml import Element

from portside.convert.html.dom import HEADINGS, attr, first_text, is_longer, parent_of, words

# Far fewer is under this share. A lower count than this says too little.
MIN_SHARE, MIN_COUNT = 0.5, 3
MAX_LABEL_CHARS = 120
MAX_LABELS = 30

_NOUNS = (
    "comments|replies|answers|responses|kommentare|antworten|commentaires|réponses|comentarios|comentários|respuestas"
    "|commenti|risposte|комментари(?:я|ев|и)|条?评论|条?回复|件のコメント|コメント|댓글"
)
# Parts of those nouns, to find the few texts that are worth a look.
_STEMS = "omment OMMENT eplies EPLIES nswers ponses ntworten oment espuestas isposte омментари 评论 回复 コメ 댓글"
_BEFORE_STEM, _AFTER_STEM = re.compile(r"\d(?:k|\s)*\w{0,4}$", re.IGNORECASE), re.compile(r"\w{0,5}\s*[(（:：]?\s*\d")
_NUMBER = r"\d{1,3}(?:[,. ]\d{3}){1,2}|\d{1,3}(?:\.\d)?k|\d{1,6}"
_LABEL = re.compile(
    rf"(?:(?:view|show|see|read|load|all|there are) )*({_NUMBER}) ?(?:{_NOUNS})(?: (?:on|to) [\"“«].*| so far)?\W*"
    rf"|(?:(?:view|show|see|read|all) )*(?:{_NOUNS}) ?[(（:：]? ?({_NUMBER}) ?[)）]?",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r" ?[·•|] ?|, | [-–—] ")
_COUNTED = "[comment-count], [data-comment-count], [itemprop=commentCount], [itemprop=answerCount]"
_IN_JSON_LD = re.compile(r'"(?:comment|answer)Count"\s*:\s*"?(\d{1,7})')
_POSTS = "[class*=omment], [class*=repl], [class*=answer], [class*=post], [id*=omment], [itemprop=comment]"


def declared_count(scripts: list[str]) -> int:
    """By the page's JSON-LD. A list of several threads has no count of its own."""
    counts = {int(count) for script in scripts for count in _IN_JSON_LD.findall(script)} - {0}
    return counts.pop() if len(counts) == 1 else 0


def shown_count(body: Element, url: str) -> int:
    """By a label such as "73 comments". Labels that disagree are those of a list of threads."""
    counts = set()
    for element in body.select(_COUNTED)[:MAX_LABELS]:
        stated = (attr(element, name) for name in ("comment-count", "data-comment-count", "content"))
        counts.add(_number(next(filter(None, stated), "") or words(element)[:10]))
    if not counts and (stems := _stems_beside_a_number(body.text)):
        tests = " or ".join(f"contains(., '{stem}')" for stem in stems)
        holders = cast(list[Element], body.xpath(f"//text()[{tests}]/.."))
        counts = {_labelled(holder, url) for holder in holders[: 10 * MAX_LABELS]}
    counts.discard(0)
    return counts.pop() if len(counts) == 1 else 0


def missing_comments(body: Element, dropped: Element, count: int) -> list[str]:
    """A warning, if `body` has far fewer than `count`. `dropped` is what the choice of main content left out."""
    enough = MIN_SHARE * count
    if count < MIN_COUNT or (kept := _named_posts(body)) >= enough:
        return []
    omitted = _named_posts(dropped)
    if omitted < enough and _possible_posts(body) >= enough:
        return []
    advice = (
        "fetch it with scope: page" if omitted > max(kept, 1) else "try backend browser, or the thread's further pages"
    )
    return [
        f"The page says that it has {count:,} comments or replies, and this text has far fewer. For more, {advice}."
    ]


def _named_posts(root: Element) -> int:
    """The size of the largest group of elements that are named as posts."""
    return _largest_group(root.select(f"{_POSTS}, article, time, shreddit-comment"))


def _possible_posts(body: Element) -> int:
    """An upper bound, since posts need not be named as such: any repeated box or list item may be one."""
    boxes = _largest_group(body.select("li, tr, blockquote, h3, h4, div, section"))
    headings = [heading for heading in body.select(HEADINGS) if re.search(_NOUNS, heading.text[:100], re.IGNORECASE)]
    below = sum(isinstance(node, Element) for heading in headings[:3] for node in heading.next_siblings)
    return max(boxes, below)


def _largest_group(elements: list[Element]) -> int:
    styles = (
        (each.tag, re.sub(r"\d", "", attr(each, "class").partition(" ")[0])) for each in filter(first_text, elements)
    )
    return max(Counter(styles).values(), default=0)


def _stems_beside_a_number(text: str) -> list[str]:
    """Most pages have none, and this is far quicker than searching the tree."""

    def is_beside(found: re.Match[str]) -> bool:
        return bool(
            _BEFORE_STEM.search(text, max(found.start() - 80, 0), found.start()) or _AFTER_STEM.match(text, found.end())
        )

    return [stem for stem in _STEMS.split() if stem in text and any(map(is_beside, re.finditer(stem, text)))]


def _labelled(holder: Element | None, url: str) -> int:
    for _ in range(3):
        if holder is None or is_longer(holder, MAX_LABEL_CHARS):
            break
        if found := next(filter(None, map(_LABEL.fullmatch, _SEPARATOR.split(words(holder)))), None):
            link = holder.closest("a[href]") or holder.select_one("a[href]")
            page = attr(link, "href").partition("#")[0].rstrip("/") if link else ""
            is_this_page = page in url or page.startswith("javascript:") or "comment" in page.rpartition("/")[2]
            return _number(found[1] or found[2]) if is_this_page and not holder.closest("aside, nav, code") else 0
        holder = parent_of(holder)
    return 0


def _number(text: str) -> int:
    if not re.fullmatch(_NUMBER, text, re.IGNORECASE):
        return 0
    return round(float(text[:-1]) * 1000) if text[-1] in "kK" else int(re.sub(r"\D", "", text))
