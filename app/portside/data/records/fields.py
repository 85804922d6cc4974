"""Records as rows: the parts in one place of every record make a column, named by what they are."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from operator import eq
from statistics import fmean
from typing import Any

from portside.data.dates import DateParser, has_day
from portside.data.pagination import without_overlap
from portside.data.records.parts import BEFORE_DATE, PRICE, TITLE_NAME, Part, Record

MAX_OTHER_FIELDS = 20
# A field of this many characters is the record's text.
_TEXT_CHARS = 40
# A link that more records have is not a record's own.
_MAX_COPIES = 2

_NOT_TITLE_NAME = re.compile(
    r"sub-?(?:title|head)|author|user|brand|vendor|company|categor|badge|(?<![a-z])tags?\b|kicker|eyebrow",
    re.IGNORECASE,
)
_TEXT_NAME = re.compile(r"desc|summary|excerpt|snippet|teaser|abstract|blurb|^text$", re.IGNORECASE)
_ACTION = re.compile(r"cart|basket|wishlist|compare|log_?in|sign_?in|vote|share", re.IGNORECASE)
_LABELLED = re.compile(r"([^\W\d][^\W\d_ ]*(?: [^\W\d]+){0,2}) ?[:：](?: (.+))?")
# Words of class names that say how a thing looks or where it stands, not what it is.
_LAYOUT_WORD = re.compile(
    "absolute|auto|base|between|black|block|body|bold|bottom|box|btn|card|cell|center|clamp|col|column|container"
    "|content|css|dark|details|end|field|first|flex|font|footer|full|gap|gray|green|grey|grid|group|header|hidden"
    "|icon|info|inline|inner|item|items|justify|large|last|leading|left|light|line|link|list|main|medium|meta|module"
    "|muted|normal|nowrap|outer|primary|product|red|relative|right|root|rounded|row|secondary|semibold|shrink|small"
    "|span|start|strong|styles|text|tile|top|truncate|typography|underline|uppercase|value|white|wrap|wrapper"
)
_STYLE_CLASS = re.compile(
    r"^(?:text|font|flex|[mp][xytblr]?|[wh]|bg|border|tracking|sr|css|sc)-|[:\d]|[A-Z]\w?[A-Z]|only$"
)
# A BEM modifier, or the hash of a CSS module.
_CLASS_SUFFIX = re.compile(r"--.*|_+(?=[a-z]*[A-Z0-9])[\w-]{5,10}$")
# No other field may fill their gaps.
_RESERVED = ("title", "url", "oldPrice", "date", "image", "rating", "section")
_PLAIN = ("title", "url", "price", "oldPrice", "date", "image", "rating", "text", "section")

# From each record's position to its parts in that place.
_Slot = dict[int, list[Part]]


def rows_of(pages: Sequence[list[Record]]) -> list[dict[str, Any]]:
    """Every row has every field, null where its record lacks it."""
    columns: dict[str, dict[int, Any]] = {name: {} for name in _PLAIN}
    records = _with_labels(without_overlap(pages, lambda _: None, eq))
    shared = Counter(link for record in records for link in set(record.links))
    titles = _titles([_without_shared_links(record, shared) for record in records])
    for at, (record, title) in enumerate(zip(records, titles, strict=True)):
        given = record.properties
        price = " ".join(filter(None, (given.get("price"), given.get("priceCurrency")))) if "price" in given else None
        found = {
            "title": title.text if title else given.get("name") or record.label,
            "url": (title and title.url) or _main_link(record, shared),
            "price": record.price or price,
            "oldPrice": record.old_price,
            "date": record.date or given.get("datePublished") or given.get("startDate"),
            "image": record.image,
            "rating": given.get("ratingValue") or record.rating,
            "section": record.section,
        }
        for name, value in found.items():
            if value:
                columns[name][at] = value
    rest = [
        [part for part in record.parts if not title or part.text != title.text]
        for record, title in zip(records, titles, strict=True)
    ]
    _add_other_fields(columns, rest)
    kept = {name: column for name, column in columns.items() if column}
    rows = [{name: column.get(at) for name, column in kept.items()} for at in range(len(records))]
    return _without_copies([row for row in rows if any(row.values())])


def _without_copies(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A page may show a record twice, as for narrow and wide screens, and the next page may begin with it again."""
    titles = Counter(url for _, url in {(row.get("title"), row.get("url")) for row in rows})
    kept: dict[object, dict[str, Any]] = {}
    for at, row in enumerate(rows):
        # A copy may differ in a counter or an age. A URL that other titles have too does not identify a record.
        rest = row.get("price") if titles[row.get("url")] == 1 else repr(row)
        kept.setdefault((row.get("title"), row["url"], rest) if row.get("url") else at, row)
    return list(kept.values())


def _without_shared_links(record: Record, shared: Counter[str]) -> Record:
    """A link that many records have, as to a category, is not the title where the record's own is in the same place."""
    own = {part.path for part in record.parts if part.url and shared[part.url] <= _MAX_COPIES}
    return record._replace(
        parts=[part for part in record.parts if part.path not in own or shared[part.url] <= _MAX_COPIES]
    )


def _titles(records: Sequence[Record]) -> list[Part | None]:
    """Each record's part in the place that, over the whole list, looks most like a title."""
    places: dict[tuple[str, ...], list[Part]] = defaultdict(list)
    for record in records:
        for path, part in {part.path: part for part in reversed(record.parts)}.items():
            places[path].append(part)
    order = {path: at for at, path in enumerate(dict.fromkeys(p.path for record in records for p in record.parts))}
    counts = Counter(part.path for record in records for part in record.parts)
    scores = {
        path: _title_score(parts, len(records)) - 0.05 * min(order[path], 10) - 1.5 * (counts[path] > 1.5 * len(parts))
        for path, parts in places.items()
    }
    titles = [max(record.parts, key=lambda part: scores[part.path], default=None) for record in records]
    pairs = list(zip(titles, records, strict=True))
    # Where a picture stands for the title, its name is what the link's address repeats.
    gain = (
        fmean(
            _in_url(record.label, record.links) - _in_url(title.text, record.links) for title, record in pairs if title
        )
        if any(titles)
        else 0
    )
    least = 6 if gain > 0.5 else 1
    return [title if title and (scores[title.path] > least or not record.label) else None for title, record in pairs]


def _in_url(text: str, links: list[str]) -> float:
    """The share of its words that the first link's address has."""
    words = re.findall(r"\w{3,}", text.lower())
    return fmean(word in links[0].lower() for word in words) if words and links else 0


def _title_score(parts: list[Part], count: int) -> float:
    first = parts[0]
    names, length = first.label or " ".join(first.names[:6]), fmean(len(part.text) for part in parts)
    variety = len({part.text for part in parts}) / len(parts)
    has_words = fmean(bool(re.search(r"[^\W\d]{2}", PRICE.sub("", part.text))) for part in parts)
    links = len({part.url for part in parts if part.url}) / len(parts)
    score = 3 * first.is_heading + 3 * bool({"@name", "@headline", "@title"} & set(first.names[:1])) + 1.5 * links
    score += 2 * bool(TITLE_NAME.search(names)) - 2 * bool(_NOT_TITLE_NAME.search(names))
    score += min(length, 30) / 20 - 1.5 * (length > 130) + 2 * len(parts) / count
    score -= 2 * fmean(bool(PRICE.search(part.text)) for part in parts)
    score += fmean(_in_url(part.text, [part.url]) for part in parts[:50])
    return score + 4 * (variety - 1) + 5 * (has_words - 1) - 2 * (first.is_control and not first.is_heading)


def _main_link(record: Record, shared: Counter[str]) -> str | None:
    """The link that is its own and that it repeats most, unless that only acts on it."""
    uses = Counter(record.links)
    return min(
        uses, key=lambda link: (bool(_ACTION.search(link)), shared[link] > _MAX_COPIES, -uses[link]), default=None
    )


def _add_other_fields(columns: dict[str, dict[int, Any]], records: list[list[Part]]) -> None:
    fields = [(_first(slot).label, slot) for slot in _slots(records)]
    fields = [(label, slot) for label, slot in fields if label or not _is_boilerplate(slot, len(records))]
    commonest = sorted(range(len(fields)), key=lambda at: -len(fields[at][1]))[:MAX_OTHER_FIELDS]
    fields = [fields[at] for at in sorted(commonest)]
    unnamed = [slot for label, slot in fields if not label]
    text = max(unnamed, key=_text_score, default=None)
    for label, slot in fields:
        is_list = any(len(parts) > 1 for parts in slot.values())
        values: dict[int, Any] = {
            at: [p.text for p in parts] if is_list else parts[0].text for at, parts in slot.items()
        }
        name = label or _name_in_markup(_first(slot))
        if not is_list and columns["date"].keys().isdisjoint(values) and (dates := _as_dates(values)):
            columns["date"] |= dates
            continue
        if slot is text and _text_score(slot) >= _TEXT_CHARS:
            name, values = "text", {at: " ".join(part.text for part in parts) for at, parts in slot.items()}
        name = name or ("field" if columns["text"] or (text and _text_score(text) >= _TEXT_CHARS) else "text")
        numbered = (f"{name}{number if number > 1 else ''}" for number in range(1, len(columns) + 2))
        # The same field may stand in another place in some records.
        free = next(
            each
            for each in numbered
            if each not in _RESERVED
            and (not columns.get(each) or (name != "field" and columns[each].keys().isdisjoint(values)))
        )
        columns.setdefault(free, {}).update(values)


def _with_labels(records: Sequence[Record]) -> list[Record]:
    """A label that many records have, as in "Location: Leeds" or a `dl`, names the part that follows it."""

    def split(part: Part) -> tuple[str, str]:
        found = _LABELLED.fullmatch(part.text)
        return (found[1], found[2] or "") if found else (part.text if part.style.startswith("dt ") else "", "")

    uses = Counter(label for record in records for label in {split(part)[0] for part in record.parts})
    labels = {label for label, count in uses.items() if count >= max(2, len(records) / 10) and 0 < len(label) < 25}

    def labelled(parts: list[Part]) -> Iterator[Part]:
        pending = ""
        for part in parts:
            label, value = split(part)
            # "Show HN: ..." or "Bug: ..." is part of a title.
            if label not in labels or (value and (part.is_heading or part.url)):
                yield part._replace(label=pending) if pending else part
                pending = ""
            elif value:
                yield part._replace(text=value, label=_field_name(label))
            else:
                pending = _field_name(label)

    return [record._replace(parts=list(labelled(record.parts))) for record in records]


def _slots(records: list[list[Part]]) -> list[_Slot]:
    by_path: dict[tuple[str, ...], _Slot] = defaultdict(dict)
    for at, parts in enumerate(records):
        for part in parts:
            if any(map(str.isalnum, part.text)):
                by_path[(part.label,) if part.label else part.path].setdefault(at, []).append(part)
    return [each for slot in by_path.values() for each in _split(slot)]


def _split(slot: _Slot) -> list[_Slot]:
    """Parts in one place are fields of their own if their classes differ, or if every record has as many."""
    counts = {len(parts) for parts in slot.values()}
    if counts == {1}:
        return [slot]
    by_style: dict[tuple[str, ...], _Slot] = defaultdict(dict)
    for at, parts in slot.items():
        for part in parts:
            by_style[part.style, *(name for name in part.names if name[0] == "@")].setdefault(at, []).append(part)
    if 1 < len(by_style) <= max(counts) + 1:
        return [each for styled in by_style.values() for each in _split(styled)]
    first = _first(slot)
    if len(counts) > 1 or max(counts) > 6 or _name_in_markup(first):
        return [slot]
    return [{at: [parts[number]] for at, parts in slot.items()} for number in range(max(counts))]


def _first(slot: _Slot) -> Part:
    return next(iter(slot.values()))[0]


def _is_boilerplate(slot: _Slot, count: int) -> bool:
    """Whether it is a button, or a link with the same words each time, such as "Read more"."""
    parts = [part for parts in slot.values() for part in parts]
    is_constant = len({part.text for part in parts}) == 1 and len(slot) == count
    return (
        all(part.is_control for part in parts)
        or (is_constant and not _name_in_markup(parts[0]))
        or (is_constant and bool(parts[0].url))
    )


def _text_score(slot: _Slot) -> float:
    is_named = any(map(_TEXT_NAME.search, _first(slot).names))
    return fmean(max(len(part.text) for part in parts) for parts in slot.values()) + _TEXT_CHARS * is_named


def _as_dates(values: dict[int, str]) -> dict[int, str]:
    texts = {at: BEFORE_DATE.sub("", text).strip("•·| ") for at, text in values.items()}
    parser = DateParser(texts.values())
    dates = [period for period in map(parser.parse, texts.values()) if period and has_day(period)]
    return texts if 2 * len(dates) > len(texts) else {}


def _name_in_markup(part: Part) -> str:
    """Its microdata name, or the last word of a class such as "job-card__company"."""
    for name in part.names:
        if name.startswith("@"):
            return name[1:] if name[1:].isalpha() and len(name) < 25 else ""
        name = _CLASS_SUFFIX.sub("", name)
        word = re.split(r"[-_]+|(?<=[a-z])(?=[A-Z])", name)[-1].lower()
        if re.fullmatch("[a-z]{3,20}", word) and not _LAYOUT_WORD.fullmatch(word) and not _STYLE_CLASS.search(name):
            return word
    return ""


def _field_name(label: str) -> str:
    return " ".join(re.findall(r"\w+", label.lower())) or "field"
