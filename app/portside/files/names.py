"""A name from a model or a server, made into one path segment that is safe on Linux, macOS and Windows."""

import re
import unicodedata
from email.message import Message
from email.utils import collapse_rfc2231_value
from typing import NamedTuple
from urllib.parse import unquote

from httpx2 import URL

MAX_STEM_CHARS = 120
# File systems count bytes, and allow 255. The rest is for a number and the extension.
MAX_STEM_BYTES = 200
_MAX_HEADER_CHARS = 4000

_FORBIDDEN = re.compile(r'[<>:"|?*]')
_DEVICE = re.compile(r"(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³]) *(?:\.|$)", re.IGNORECASE)
# It holds a letter, so that the ends of "v1.2" and "2401.12345" stay in the stem.
_EXTENSION = re.compile(r"(?=[0-9]*[A-Za-z])[A-Za-z0-9_-]{1,20}")
# In a URL these name the program that sends the file.
_SERVER_PAGES = {"php", "asp", "aspx", "ashx", "jsp", "cgi", "cfm", "do", "action"}


class Name(NamedTuple):
    stem: str
    # Without its dot. It may be empty.
    extension: str

    def spelled(self, copy: int = 0) -> str:
        """The file's name. A `copy` above 0 gives `a-1.png`, and `a-1.tar.gz`."""
        stem, tar = (self.stem[:-4], ".tar") if self.stem.endswith(".tar") else (self.stem, "")
        stem = stem[: MAX_STEM_CHARS - len(tar)].encode()[:MAX_STEM_BYTES].decode(errors="ignore").rstrip(" .")
        if _DEVICE.match(stem):
            stem = f"_{stem}"[: MAX_STEM_CHARS - len(tar)]
        return f"{stem}{f'-{copy}' if copy else ''}{tar}.{self.extension}"


def parse_name(text: str) -> Name | None:
    """The last segment of `text` without what is unsafe, or None if nothing is left."""
    segment = re.split(r"[/\\]", text)[-1]
    # Category C holds the controls and the invisible marks, such as those that show "gnp.exe" as "exe.png".
    visible = "".join(char for char in " ".join(segment.split()) if not unicodedata.category(char).startswith("C"))
    safe = _FORBIDDEN.sub("_", unicodedata.normalize("NFC", visible)).rstrip(" .")
    stem, dot, extension = safe.rpartition(".")
    if not (dot and _EXTENSION.fullmatch(extension)):
        stem, extension = safe, ""
    # A leading dot would hide the file, and a leading dash would read as a command's flag.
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
