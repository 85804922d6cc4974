"""Finds the elements of a page that repeat one structure, outside its menus, sidebars and dialogs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from turbohtml import Element, Node

from portside.convert.html.dom import HEADINGS, children_of, is_longer, names, outermost, size
from portside.data.records.parts import PRICE, signature

MIN_RECORDS, SAMPLE = 3, 40
# The share of their tags and classes that two elements of one list have in common.
MIN_SIMILARITY = 0.5
_MAX_KINDS_OF_CHILD, _MAX_GROUPS, _MAX_COMPANIONS, _MAX_TABLE_CHARS = 30, 300, 6, 200_000

_MAIN = "main, [role=main]"
_BOILERPLATE = (
    "nav, dialog, select, pre, :is(header, footer, aside):not(article *, li *), [role=navigation], [role=banner],"
    "[role=contentinfo], [role=complementary], [role=dialog], [role^=menu], [role=listbox], [role=tablist]"
)
_BOILERPLATE_NAME = re.compile(
    r"(?<![a-z])(?:nav|navbar|navigation|(?:sub|mega|main)?menu|dropdown|footer|sidebar|breadcrumbs?|pagination|pager"
    r"|facets?|filters?|cookies?|consent|onetrust|modal|drawer|minicart)(?![a-z])"
)
_NOT_RECORDS = frozenset({"td", "th", "thead", "option", "br", "button", "label", "del", "code", "b", "i", "em"})

Tokens = frozenset[str]


class Template(NamedTuple):
    """The markup of a list's records, by which they are found on later pages, however few they are there."""

    signature: str
    parent: str
    tokens: Tokens


class Content:
    """A page without its boilerplate."""

    def __init__(self, body: Element) -> None:
        self.body = body
        tagged = {each for each in outermost(body, _BOILERPLATE) if not each.select_one(_MAIN)}
        # How many characters it shows.
        self.size = size(body) - sum(map(size, tagged))
        self.positions = {element: at for at, element in enumerate(self._elements(tagged))}
        # The tags and classes in each element.
        self._tokens: dict[Element, Tokens] = {}
        self.by_signature: dict[str, list[Element]] = defaultdict(list)
        for element in reversed(self.positions):
            inner = (self._tokens.get(child, ()) for child in children_of(element))
            self._tokens[element] = frozenset((signature(element),)).union(*inner)
        for element in self.positions:
            self.by_signature[signature(element)].append(element)

    def _elements(self, tagged: set[Element]) -> Iterator[Element]:
        stack, total = [self.body], self.size
        while stack:
            yield (element := stack.pop())
            # A table with a header is a source as it is.
            if element.tag == "table" and (element.select_one("th") or is_longer(element, _MAX_TABLE_CHARS)):
                continue
            children = children_of(element)
            repeats = Counter(map(signature, children))
            for child in reversed(children):
                # "menu-item" on each dish of a list says nothing.
                is_named = _BOILERPLATE_NAME.search(names(child)) and repeats[signature(child)] < MIN_RECORDS
                if child in tagged:
                    stack += child.select("h1")
                elif is_named and not _holds_content(child, total):
                    self.size -= size(child) - sum(size(each) for each in child.select(_BOILERPLATE) if each in tagged)
                else:
                    stack.append(child)

    def groups(self) -> Iterator[list[Element]]:
        """Similar siblings, with the elements elsewhere in the page that are like them."""
        grouped: set[Element] = set()
        seeds = [kind for parent in self.positions for kind in self._similar_children(parent) if len(kind) > 1]
        seeds.sort(key=lambda kind: -len(kind) * min(len(self._tokens[kind[0]]), 10))
        for seed in islice((seed for seed in seeds if not grouped.issuperset(seed)), _MAX_GROUPS):
            members, usual = set(seed), self.template(seed).tokens
            # A bare `li` with a bare link is like any other.
            if any("." in token for token in usual) or len(usual) > 3:
                twins = (each for name in set(map(signature, seed)) for each in self.by_signature[name])
                members.update(each for each in twins if _similarity(self._tokens[each], usual) > MIN_SIMILARITY)
            found = self._outermost(members - {ancestor for member in seed for ancestor in member.ancestors})
            grouped.update(found)
            if len(found) >= MIN_RECORDS:
                yield found

    def template(self, members: list[Element]) -> Template:
        sample, middle = members[:SAMPLE], members[len(members) // 2]
        counts = Counter(token for member in sample for token in self._tokens[member])
        usual = frozenset(token for token, count in counts.items() if 2 * count >= len(sample))
        return Template(signature(middle), _parent_signature(middle), usual)

    def members_of(self, template: Template) -> list[Element]:
        named = self.by_signature[template.signature]
        # What a "Load more" link leads to may be the records alone.
        placed = [each for each in named if _parent_signature(each) in (template.parent, "body")]
        parents = {each.parent for each in placed if _similarity(self._tokens[each], template.tokens) >= MIN_SIMILARITY}
        siblings = (each for each in placed if each.parent in parents)
        return self._outermost({each for each in siblings if _shares_parts(self._tokens[each], template.tokens)})

    def _outermost(self, elements: set[Element]) -> list[Element]:
        found = (each for each in elements if elements.isdisjoint(each.ancestors) and _shows(each))
        return sorted(found, key=self.positions.__getitem__)

    def _similar_children(self, parent: Element) -> list[list[Element]]:
        kinds: list[list[Element]] = []
        for child in children_of(parent):
            if child in self._tokens and child.tag not in _NOT_RECORDS and _shows(child):
                alike = (kind for kind in kinds if self._are_alike(child, kind[0]) or self._are_alike(child, kind[-1]))
                if kind := next(alike, None):
                    kind.append(child)
                elif len(kinds) < _MAX_KINDS_OF_CHILD:
                    kinds.append([child])
        return kinds

    def _are_alike(self, element: Element, other: Element) -> bool:
        first, second = self._tokens[element], self._tokens[other]
        # A card may lack most of its neighbours' parts.
        if signature(element) == signature(other) and min(len(first), len(second)) > 1:
            return _shares_parts(first, second)
        return element.tag == other.tag and _similarity(first, second) >= MIN_SIMILARITY


def with_companions(members: list[Element]) -> list[list[Element]]:
    """Each member with the siblings that come with every one, such as the `dd` of a `dt`."""
    known = {*members, *(ancestor for member in members for ancestor in member.ancestors)}
    are_headings = members[0].matches(HEADINGS)

    def run(siblings: Iterable[Node]) -> list[Element]:
        found: list[Element] = []
        for sibling in islice((each for each in siblings if isinstance(each, Element)), _MAX_COMPANIONS):
            if sibling in known or (are_headings and sibling.matches(HEADINGS)):
                break
            found.append(sibling)
        return found

    after = [run(member.next_siblings) for member in members]
    counts = Counter(name for each in after for name in {signature(part) for part in each if size(part)})
    usual = {name for name, count in counts.items() if count >= max(0.6 * len(members), 2)}

    def kept(parts: list[Element]) -> list[Element]:
        return [part for part in parts if signature(part) in usual]

    if kept(run(members[0].previous_siblings)[:1]) and not kept(after[-1][:1]):
        return [[*kept(run(member.previous_siblings))[::-1], member] for member in members]
    return [[member, *kept(parts)] for member, parts in zip(members, after, strict=True)]


def _holds_content(element: Element, total: int) -> bool:
    """Whether a name such as "with-sidebar" or "filter-results" is that of the page's content after all."""
    if element.matches(_MAIN) or element.select_one(f"{_MAIN}, h1, article + article"):
        return True
    has_products = len(element.select("a img")) > MIN_RECORDS and len(PRICE.findall(element.text)) > MIN_RECORDS
    return has_products or 2 * size(element) > total


def _shows(element: Element) -> bool:
    return is_longer(element, 0) or element.select_one("img[alt]") is not None


def _parent_signature(element: Element) -> str:
    return signature(element.parent) if isinstance(element.parent, Element) else ""


def _shares_parts(first: Tokens, second: Tokens) -> bool:
    """Whether most of the smaller one is in the other."""
    return len(first & second) > 0.6 * min(len(first), len(second))


def _similarity(first: Tokens, second: Tokens) -> float:
    return len(first & second) / len(first | second)
