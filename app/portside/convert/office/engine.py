"""anydoc, which turns Office, OpenDocument and RTF files into Markdown, and the tidying of what it writes."""

import re
from collections.abc import Mapping
from typing import Literal
from urllib.parse import urljoin

import anydoc

from portside.convert import errors, markdown
from portside.convert.office.package import packed

Kind = Literal["doc", "docx", "ppt", "pptx", "xlsx", "odt", "odp", "rtf"]

_CODE = r"(?P<code>^(?P<fence>`{3,})[^\n]*\n(?s:.*?)^(?P=fence)$)"
_TABLE = re.compile(rf"{_CODE}|^\|.*\|\n\|(?: --- \|)+(?:\n\|.*\|$)*", re.MULTILINE)
_LINK = re.compile(
    rf'{_CODE}|(?<!\\)<a id="[^"\n]*"></a>(?:\n\n)?'
    r"|(?<!\\)(?P<image>!?)\[(?P<text>(?:\\.|[^\\\[\]\n])*)\]\((?!https?:|mailto:)(?P<target>[^\s()<]*)\)",
    re.MULTILINE,
)
_CELL = re.compile(r" ((?:\\.|[^\\|])*) \|")


def to_markdown(parts: Mapping[str, bytes], kind: Kind, url: str) -> str:
    return converted(packed(parts), kind, url)


def converted(body: bytes, kind: Kind, url: str) -> str:
    try:
        text = anydoc.to_markdown_bytes(body, kind)
    except anydoc.EncryptedError as error:
        raise errors.locked(f"{kind} file") from error
    except anydoc.ResourceLimitError as error:
        raise errors.too_large(f"{kind} file", str(error)) from error
    except anydoc.ConvertError as error:
        raise errors.damaged(f"{kind} file") from error
    return _LINK.sub(lambda match: match["code"] or _link(match, url), text).strip()


def with_tidy_tables(text: str) -> str:
    """anydoc keeps empty rows and columns, and writes an empty header unless a row is marked as one."""
    return _TABLE.sub(lambda match: match["code"] or markdown.table(table_rows(match[0])), text)


def table_rows(table: str) -> list[list[str]]:
    header, _, *body = table.split("\n")
    return [[_without_lone_bullet(cell) for cell in _CELL.findall(line, 1)] for line in (header, *body)]


def _without_lone_bullet(cell: str) -> str:
    """A slide's table cells are often lists of one item, with no bullet to be seen."""
    return cell if "<br>" in cell else cell.removeprefix("• ")


def _link(match: re.Match[str], url: str) -> str:
    """Bookmarks go, as do links to them. A link to a neighbouring file is made absolute."""
    target = match["target"] or "#"
    if url.startswith("http") and re.match(r"[\w.][^:]*$", target):
        return f"{match['image']}[{match['text']}]({urljoin(markdown.destination(url), target)})"
    return match["text"] or ""
