"""File names from a model, a server or a URL, made safe on Linux, macOS and Windows."""

import hashlib
import re
import unicodedata
from email.message import Message
from email.utils import collapse_rfc2231_value
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from httpx2 import URL

MAX_STEM_CHARS = 120
# File systems count bytes, and allow 255. The rest is for a number and the extension.
MAX_STEM_BYTES = 200
_MAX_HEADER_CHARS = 4000
# Windows allows 260 characters in all, and the folder's own path needs some.
MAX_PATH_CHARS = 150
_MAX_SEGMENT_CHARS = 50

_FORBIDDEN = re.compile(r'[<>:"|?*]')
_DEVICE = re.compile(r"(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³]) *(?:\.|$)", re.IGNORECASE)
# It holds a letter, so that the ends of "v1.2" and "2401.12345" stay in the stem.
_EXTENSION = re.compile(r"(?=[0-9]*[A-Za-z])[A-Za-z0-9_-]{1,20}")
# In a URL these name the program that sends the file.
_SERVER_PAGES = {"php", "asp", "aspx", "ashx", "jsp", "cgi", "cfm", "do", "action"}
_PAGE_EXTENSION = re.compile(r"\.(?:x?html?|md|php|aspx?|jsp)$", re.IGNORECASE)
# What would need quoting in a shell or in a link.
_NEEDS_QUOTING = re.compile(r"[^\w.+=,@~-]+")


class Name(NamedTuple):
    stem: str
    # Without its dot. It may be empty.
    extension: str

    def filename(self, copy: int = 0) -> str:
        """The file's name. A `copy` above 0 gives `a-1.png`, and `a-1.tar.gz`."""
        stem, tar = (self.stem[:-4], ".tar") if self.stem.endswith(".tar") else (self.stem, "")
        return f"{_safe_stem(stem, MAX_STEM_CHARS - len(tar))}{f'-{copy}' if copy else ''}{tar}.{self.extension}"


def paths_for_url(url: str, root: str) -> tuple[str, str]:
    """A page's Markdown file: the plain path below the URL path `root`, and a name that no other URL has."""
    parts = urlsplit(url)
    route = f"/{parts.fragment.lstrip('!')}" if parts.fragment else ""
    *folders, last = map(unquote, (parts.path.removeprefix(root) + route).split("/"))
    last = (_PAGE_EXTENSION.sub("", last) or "index") + (f"_{unquote(parts.query)}" if parts.query else "")
    *folders, stem = (
        _safe_stem(_NEEDS_QUOTING.sub("_", each), _MAX_SEGMENT_CHARS) for each in (*filter(None, folders), last)
    )
    # No folder may take the name of a page or of the index.
    path = "".join(f"{name}_/" if name.lower().endswith((".md", "llms.txt")) else f"{name}/" for name in folders)
    if len(path + stem) > MAX_PATH_CHARS:
        path = path[: MAX_PATH_CHARS - len(stem)].rpartition("/")[0] + "/"
    return f"{path}{stem}.md", f"{stem}-{hashlib.sha256(url.encode()).hexdigest()[:16]}.md"


def _safe_stem(text: str, max_chars: int) -> str:
    # A leading dot would hide the file, and a leading dash would read as a command's flag.
    stem = text.lstrip(" .-")[:max_chars].encode()[:MAX_STEM_BYTES].decode(errors="ignore").rstrip(" .") or "_"
    return f"_{stem}"[:max_chars] if _DEVICE.match(stem) else stem


def parse_name(text: str) -> Name | None:
    """The last segment of `text` without what is unsafe, or None if nothing is left."""
    segment = re.split(r"[/\\]", text)[-1]
    # Category C holds the controls and the invisible marks, such as those that show "gnp.exe" as "exe.png".
    visible = "".join(char for char in " ".join(segment.split()) if not unicodedata.category(char).startswith("C"))
    safe = _FORBIDDEN.sub("_", unicodedata.normalize("NFC", visible)).rstrip(" .")
    stem, dot, extension = safe.rpartition(".")
    if not (dot and _EXTENSION.fullmatch(extension)):
        stem, extension = safe, ""
    stem = stem.lstrip(" .-")
    return Name(stem or "download", extension) if stem or extension else None


def name_from_reply(disposition: str, final_url: URL, first_url: URL) -> Name:
    if name := name_in_disposition(disposition):
        return name
    # A redirect may lead from a name to an opaque key in a store, or the other way.
    names = [name for url in (final_url, first_url) if (name := _name_in(url))]
    return max(names, key=lambda name: bool(name.extension), default=Name("download", ""))


def _name_in(url: URL) -> Name | None:
    name = parse_name(url.path)
    return Name(name.stem, "") if name and name.extension.lower() in _SERVER_PAGES else name


def name_in_disposition(disposition: str) -> Name | None:
    header = Message()
    header["content-disposition"] = disposition[:_MAX_HEADER_CHARS]
    try:
        values = [value for key, value in header.get_params([], "content-disposition") if key.lower() == "filename"]
        # `filename*` comes last, and wins. Browsers percent-decode the plain one too, and servers rely on that.
        value = values[-1] if values else ""
        return parse_name(unquote(value) if isinstance(value, str) else collapse_rfc2231_value(value))
    except (TypeError, ValueError):
        return None
