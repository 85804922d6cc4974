"""Patches a chart's XML, so that anydoc's table of it says what the chart shows."""

import html
import re

from portside.convert.office.number_formats import NumberFormats

# A series ends once this many of its points are missing.
MAX_GAPS = 1000


def _element(tag: bytes) -> re.Pattern[bytes]:
    """Matches a whole element. Of nested ones only the innermost matches, which keeps the time linear."""
    return re.compile(rb"<%b(?: [^<>]*)?(?<!/)>(?:[^<]++|<(?!/?%b[ >]))*+</%b>" % (tag, tag, tag))


_CATEGORIES, _VALUES, _X, _Y = map(_element, (b"c:cat", b"c:val", b"c:xVal", b"c:yVal"))
_FORMAT = re.compile(rb"<c:formatCode>([^<]*)")
_VALUE = re.compile(rb"(?<=<c:v>)[^<]*")
_POINT = re.compile(rb'<c:pt idx="([0-9]{1,9})"[^<>]*>\s*<c:v>([^<]*)')


def fix_chart(xml: bytes) -> bytes:
    if b"<c:chartSpace" not in xml[:1000]:
        return xml
    since_1904 = bool(re.search(rb'<c:date1904(?: val="(?:1|true)")? ?/>', xml))

    def shown(categories: re.Match[bytes]) -> bytes:
        """A date is stored as a count of days."""
        if not (code := _FORMAT.search(categories[0])):
            return categories[0]
        formats = NumberFormats([html.unescape(code[1].decode(errors="replace"))], since_1904=since_1904)
        texts = iter(formats.shown([(value.decode(errors="replace"), "0") for value in _VALUE.findall(categories[0])]))
        return _VALUE.sub(lambda _: html.escape(next(texts)).encode(), categories[0])

    return _VALUES.sub(_with_gaps, _CATEGORIES.sub(shown, _scatter_as_categories(xml)))


def _with_gaps(values: re.Match[bytes]) -> bytes:
    """anydoc takes points in turn, so a missing one would move the rest to the wrong rows."""
    given = {int(at): value for at, value in _POINT.findall(values[0])}
    count = min(max(given, default=-1) + 1, len(given) + MAX_GAPS)
    return _series(b"c:val", {at: given.get(at, b" ") for at in range(count)}, count, b"")


def _scatter_as_categories(xml: bytes) -> bytes:
    """anydoc reads no x and y values. Series with x values of their own get rows of their own."""
    axes, heights = _X.findall(xml), _Y.findall(xml)
    if not axes or len(axes) != len(heights):
        return xml
    rows: dict[tuple[bytes, bytes], int] = {}
    columns = []
    for axis, height in zip(axes, heights, strict=True):
        y_at = dict(_POINT.findall(height))
        columns.append({rows.setdefault((at, x), len(rows)): y_at.get(at, b"") for at, x in _POINT.findall(axis)})
    code = _FORMAT.search(axes[0])
    labels = iter([_series(b"c:cat", {row: x for (_, x), row in rows.items()}, len(rows), code[1] if code else b"")])
    values = (_series(b"c:val", column, len(rows), b"") for column in columns)
    return _Y.sub(lambda _: next(values), _X.sub(lambda _: next(labels, b""), xml))


def _series(tag: bytes, values: dict[int, bytes], count: int, code: bytes) -> bytes:
    cache = b'<c:formatCode>%b</c:formatCode><c:ptCount val="%d"/>' % (code or b"General", count)
    cache += b"".join(b'<c:pt idx="%d"><c:v>%b</c:v></c:pt>' % point for point in sorted(values.items()))
    return b"<%b><c:numRef><c:numCache>%b</c:numCache></c:numRef></%b>" % (tag, cache, tag)
