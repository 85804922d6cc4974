"""The file that a URL is saved in: below the folder, apart from every other, and valid on Windows too."""

import hashlib
import re
from urllib.parse import unquote, urlsplit

INDEX = "llms.txt"
# Windows allows 260 characters in all, and the folder's own path needs some.
MAX_PATH_CHARS = 150
_MAX_SEGMENT_CHARS = 50

_PAGE_EXTENSION = re.compile(r"\.(?:x?html?|md|php|aspx?|jsp)$", re.IGNORECASE)
_UNSAFE = re.compile(r"[^\w.+=,@~-]+")
_DEVICE = re.compile(r"(?:con|prn|aux|nul|(?:com|lpt)[0-9¹²³])(?:\.|$)", re.IGNORECASE)


def names_for(url: str, root: str) -> tuple[str, str]:
    """The plain name, and one that no other URL has. `root` is the path that the folder stands for."""
    parts = urlsplit(url)
    *folders, last = map(unquote, parts.path.removeprefix(root).split("/"))
    stem = _safe((_PAGE_EXTENSION.sub("", last) or "index") + (f"_{unquote(parts.query)}" if parts.query else ""))
    path = "".join(f"{_folder(name)}/" for name in folders if name)
    if len(path + stem) > MAX_PATH_CHARS:
        path = path[: MAX_PATH_CHARS - len(stem)].rpartition("/")[0] + "/"
    return f"{path}{stem}.md", f"{stem}-{hashlib.sha256(url.encode()).hexdigest()[:16]}.md"


def _safe(segment: str) -> str:
    # A leading dot would hide the file, and a leading dash would read as a command's flag.
    name = _UNSAFE.sub("_", segment)[:_MAX_SEGMENT_CHARS].strip(".-") or "_"
    return f"_{name}" if _DEVICE.match(name) else name


def _folder(segment: str) -> str:
    """No folder may take the name of a file."""
    name = _safe(segment)
    return f"{name}_" if name.lower().endswith((".md", INDEX)) else name
