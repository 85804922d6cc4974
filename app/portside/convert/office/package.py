"""The zip archive that holds a document's parts, opened within limits."""

import io
import math
import posixpath
import re
import zipfile
from collections.abc import Iterator, Mapping
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from lxml import etree

from portside.convert import errors

MIB = 2**20
MAX_MEMBERS = 20_000
# For the parts that are held in memory, together. Sheets are streamed, and may be larger.
MAX_HELD_BYTES = 64 * MIB
MAX_UNPACKED_BYTES = 1024 * MIB
# Sheets of repeated cells reach about 300; deflate can do little more than 1,000.
MAX_RATIO = 500
RATIO_EXEMPT_BYTES = 10 * MIB
MAX_TAGS = 6_000_000
# For the small parts that only describe the others.
MAX_INDEX_BYTES = 8 * MIB

_MEDIA = re.compile(
    r"(?:^|/)(?:media|embeddings|fonts|pictures|thumbnails|objectreplacements)/(?!.*\.(?:xml|x?html?|rels)$)"
    r"|\.(?:png|jpe?g|gif|bmp|tiff?|webp|[ew]mf|mp[34]|m4a|wav|[ot]tf|woff2?|bin)$",
    re.IGNORECASE,
)


class Package:
    def __init__(self, body: bytes) -> None:
        # Counted first, since listing a million members would itself take seconds.
        if body.count(b"PK\x01\x02") > MAX_MEMBERS:
            raise errors.too_large("archive", f"it has more than {MAX_MEMBERS:,} members")
        self._size = len(body)
        self._archive = zipfile.ZipFile(io.BytesIO(body))
        # Part names are not case-sensitive, and some Windows tools write them with backslashes.
        self._members = {_key(info.filename): info for info in self._archive.infolist() if not info.is_dir()}
        self._text_members = [info for name, info in self._members.items() if not _MEDIA.search(name)]
        self._text_bytes = sum(info.file_size for info in self._text_members)
        self.is_encrypted = any(info.flag_bits & 1 for info in self._members.values())

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._members

    def check_sizes(self) -> None:
        if sum(info.file_size for info in self._members.values()) > MAX_UNPACKED_BYTES:
            raise errors.too_large("document", f"it unpacks to more than {MAX_UNPACKED_BYTES // MIB:,} MiB")
        packed = sum(info.compress_size for info in self._text_members)
        if self._text_bytes > max(RATIO_EXEMPT_BYTES, MAX_RATIO * min(packed, self._size)):
            raise errors.too_large("document", f"it unpacks to more than {MAX_RATIO} times its size")

    def size(self, name: str) -> int:
        return self._members[_key(name)].file_size if name in self else 0

    def chunks(self, name: str) -> Iterator[bytes]:
        """A part in small pieces. zipfile stops at the size that the archive declares."""
        info = self._members[_key(name)]
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile("Documents are deflated; other methods cannot be unpacked a little at a time.")
        with self._archive.open(info) as member:
            while chunk := member.read(MIB // 4):
                if b"<!ENTITY" in chunk and not name.endswith(("html", "htm", ".svg", ".dtd")):
                    raise errors.too_large("document", "its XML defines entities, which can expand without limit")
                yield chunk

    def read(self, name: str, limit: int = MAX_HELD_BYTES) -> bytes:
        """Empty if there is no such part."""
        if self.size(name) > limit:
            raise errors.too_large("document", f"one of its parts unpacks to more than {limit // MIB} MiB")
        return b"".join(self.chunks(name)) if name in self else b""

    def elements(self, name: str, tag: str = "*", limit: int = MAX_INDEX_BYTES) -> list[Element]:
        """The elements of a small part, whatever their namespace. Empty if the part is missing or broken."""
        try:
            return ElementTree.fromstring(self.read(name, limit).strip()).findall(f".//{{*}}{tag}")
        except (ElementTree.ParseError, ValueError, LookupError):
            return []

    def relationships(self, name: str) -> dict[str, tuple[str, str]]:
        """An Office part's relationships: by id, the type and the target's name."""
        folder, file = posixpath.split(name)
        return {
            link.get("Id", ""): (link.get("Type", "").rpartition("/")[2], resolve_part(name, link.get("Target", "")))
            for link in self.elements(posixpath.join(folder, "_rels", f"{file}.rels"), "Relationship", MAX_HELD_BYTES)
        }

    def related_part(self, name: str, kind: str) -> str:
        """The name of the target of `name`'s relationship of this type, or nothing."""
        return dict(self.relationships(name).values()).get(kind, "")

    def tree(self, name: str) -> etree._Element | None:
        return parse_xml(self.read(name))

    def related_elements(self, name: str, kind: str, tag: str) -> list[Element]:
        """The elements of the parts that are targets of `name`'s relationships of this type."""
        parts = dict.fromkeys(part for each, part in self.relationships(name).values() if each == kind)
        return [element for part in parts for element in self.elements(part, tag, MAX_HELD_BYTES)]

    def text_parts(self) -> dict[str, bytes]:
        """Every part, with pictures and other media left empty."""
        if self._text_bytes > MAX_HELD_BYTES:
            raise errors.too_large("document", f"its text unpacks to more than {MAX_HELD_BYTES // MIB} MiB")
        names = [info.filename.replace("\\", "/") for info in self._members.values()]
        parts = {name: b"" if _MEDIA.search(name) else self.read(name) for name in names}
        if sum(part.count(b"<") for part in parts.values()) > MAX_TAGS:
            raise errors.too_large("document", f"it has more than {MAX_TAGS:,} XML tags")
        return parts


def parse_xml(xml: bytes) -> etree._Element | None:
    """A tree that can be changed and written again with its prefixes. None if the XML is missing or broken."""
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        return etree.fromstring(xml.lstrip(), parser)
    except etree.XMLSyntaxError:
        return None


def number(value: str | None, default: float = 0) -> float:
    """An attribute's value, or the default if it is no finite number."""
    try:
        return found if value and math.isfinite(found := float(value)) else default
    except ValueError:
        return default


def packed(parts: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def resolve_part(part: str, reference: str) -> str:
    """The name of the part that a reference in `part` points to."""
    path = posixpath.join("/", posixpath.dirname(part), unquote(reference.partition("#")[0]))
    return posixpath.normpath(path).lstrip("/")


def paragraphs_of(element: Element) -> str:
    """The plain text of an Office element that holds paragraphs."""
    return "\n".join("".join(t.text or "" for t in p.iterfind(".//{*}t")) for p in element.iterfind(".//{*}p"))


def local_name(name: str) -> str:
    return name.rpartition("}")[2]


def _key(name: str) -> str:
    return unquote(name).replace("\\", "/").lstrip("/").lower()
