"""What a download is, and so how its name ends: by its first bytes, else its content type, else its given name."""

import mimetypes
import re

import filetype

from portside.api.errors import NotAllowedError
from portside.convert.sniff import media_type
from portside.files.names import Name

HEAD_BYTES = 8192


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PROGRAMS = _words(
    "exe dll com scr pif cpl sys drv ocx msi msp mst msc msix msixbundle appx appxbundle application appref-ms gadget "
    "xll bat cmd ps1 psm1 psd1 vb vbs vbe js jse mjs cjs wsf wsh wsc sct hta chm reg inf lnk url scf "
    "sh bash zsh ksh csh fish command run desktop py pyw pyc pyz rb pl php lua tcl ahk scpt applescript "
    "jar jnlp class apk dex crx xpi app pkg dmg deb rpm appimage elf so dylib macho"
)
# Formats that share a signature, or have several spellings.
_FAMILIES = [
    family.split()
    for family in (
        "zip docx xlsx pptx docm xlsm pptm dotx xltx potx ppsx odt ods odp odg epub xps jar apk",
        "jpg jpeg jpe jfif",
        "png apng",
        "tif tiff cr2 dng nef",
        "mp4 m4a m4v m4b mov 3gp",
        "heic heif avif",
        "ogg oga ogv opus",
        "mkv mka webm",
        "mpg mpeg",
        "mid midi",
        "aiff aif",
        "ttf otf",
        "gz tgz svgz",
        "doc xls ppt",
        "ps eps",
        "pdf ai",
        "html htm xhtml",
        "md markdown",
        "yaml yml",
        "xml rss atom rdf",
    )
]
# Countless formats are built on these, so a given extension that we do not know is believed.
_CONTAINERS = _words("zip gz bz2 xz zst tar sqlite xml json txt")
# Signatures that `filetype` lacks, or takes from too few bytes.
_SIGNATURES = {
    "sh": rb"(?:\xef\xbb\xbf)?#! ?/",
    "macho": rb"\xfe\xed\xfa[\xce\xcf]|[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe",
    "elf": rb"\x7fELF",
    "exe": rb"(?s)MZ(?:\x90|.{0,62}\0)",
    "lnk": rb"L\0\0\0\x01\x14\x02\0",
    "jar": rb"(?s)PK\x03\x04.{26}.{0,200}?META-INF/MANIFEST\.MF",
    "pdf": rb"\s*%PDF-",
    "svg": rb"(?s)(?:\xef\xbb\xbf)?(?:\s|<\?.*?>|<!--.*?-->|<!DOCTYPE[^>]*>)*+<svg[\s>]",
    "html": rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)[\s>]",
}
_TEXT_SIGNATURES = _words("rtf ps gif")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a\x7f]")

# Python's own table and ours, not the machine's, so that a name is the same everywhere.
_PYTHON_TYPES = mimetypes.MimeTypes()
_OFFICE = "application/vnd.openxmlformats-officedocument"
_TYPES = {
    media: extension
    for extension, medias in {
        "": "application/octet-stream",
        "xml": "application/xml",
        "gz": "application/x-gzip",
        "md": "text/markdown text/x-markdown",
        "yaml": "application/yaml application/x-yaml text/yaml",
        "html": "application/xhtml+xml",
        "rss": "application/rss+xml",
        "atom": "application/atom+xml",
        "docx": f"{_OFFICE}.wordprocessingml.document",
        "xlsx": f"{_OFFICE}.spreadsheetml.sheet",
        "pptx": f"{_OFFICE}.presentationml.presentation",
        "exe": "application/x-msdownload application/x-msdos-program application/vnd.microsoft.portable-executable",
        "msi": "application/x-msi application/x-ms-installer",
        "bat": "application/x-bat",
        "hta": "application/hta",
        "sh": "text/x-sh text/x-shellscript application/x-shellscript",
        "js": "text/javascript application/javascript application/x-javascript",
        "py": "application/x-python text/x-script.python",
        "jar": "application/java-archive application/x-java-archive",
        "apk": "application/vnd.android.package-archive",
    }.items()
    for media in medias.split()
}


def refuse_programs(extension: str) -> None:
    if extension.lower() in _PROGRAMS:
        raise NotAllowedError(
            f"Refused to save an executable or a script ({extension.lower()}). To read a script's text, use fetch."
        )


def is_gzip(given: Name, content_type: str) -> bool:
    """Whether the file itself is meant to be compressed. A page in its place is a login or an error."""
    declared = _declared(media_type(content_type))
    return declared != "html" and (declared == "gz" or _same_family("gz", given.extension.lower()))


def with_true_extension(
    given: Name, head: bytes, content_type: str, *, from_url: bool = False
) -> tuple[Name, str | None]:
    """The name with the extension that the content should have, and a warning if something said otherwise."""
    claimed, media = given.extension.lower(), media_type(content_type)
    declared, sniffed = _declared(media), _sniffed(head, media)
    # Many scripts send any file under their server's default type.
    if claimed and declared == "html" and b"<" not in head[:100]:
        declared = "txt"
    # A bare ZIP signature says less than a content type of its family, such as docx.
    found = declared if not sniffed or (sniffed == "zip" and _same_family(sniffed, declared)) else sniffed
    if from_url and _only_looks_like_a_program(claimed, found):
        given, claimed = Name(f"{given.stem}.{given.extension}", ""), ""
    refuse_programs(claimed)
    refuse_programs(found)
    # Windows servers send CSV under Excel's type.
    is_csv = (claimed, found, sniffed) == ("csv", "xls", "")
    if claimed and (not found or is_csv or _same_family(claimed, found) or _may_hold(found, claimed)):
        name = given
    elif claimed and not _is_known(claimed):
        name = Name(f"{given.stem}.{given.extension}", found)
    else:
        name = Name(given.stem.removesuffix(f".{found}"), found or "bin")
    if claimed and name != given:
        return name, f"The name ends in .{claimed}, but the content is {found}, so it was saved as .{found}."
    if sniffed and declared and declared not in _CONTAINERS and not _same_family(sniffed, declared):
        return name, f"The server says {media[:100]}, but the content is {sniffed}."
    return name, None


def _only_looks_like_a_program(claimed: str, found: str) -> bool:
    """A URL may end in the name of a project or a site, as in /three.js and /whois/example.com."""
    # A script may be served as plain text, and an installer as an archive. A DOS program is neither.
    could_be_one = claimed != "com" and found in _CONTAINERS - {"json"}
    return claimed in _PROGRAMS and bool(found) and not could_be_one


def _declared(media: str) -> str:
    if media in _TYPES:
        return _TYPES[media]
    if known := filetype.get_type(mime=media):
        return str(known.extension)
    if guessed := _PYTHON_TYPES.guess_extension(media):
        return guessed[1:]
    return next((syntax for syntax in ("xml", "json", "zip") if media.endswith(f"+{syntax}")), "")


def _sniffed(head: bytes, media: str) -> str:
    for extension, signature in _SIGNATURES.items():
        # Templates and Markdown may begin as a page does, and are then served as other text.
        if re.match(signature, head) and not (extension == "html" and media in ("text/plain", "text/markdown")):
            return extension
    guessed = (filetype.guess_extension(head) or "").lower()
    # Some signatures are as short as "BM" or "MZ", which can begin a sentence.
    return guessed if guessed in _TEXT_SIGNATURES or _CONTROL.search(head) else ""


def _same_family(first: str, second: str) -> bool:
    return first == second or any(first in family and second in family for family in _FAMILIES)


def _may_hold(container: str, claimed: str) -> bool:
    if container in ("txt", "xml", "json"):
        return not filetype.get_type(ext=claimed)
    return container in _CONTAINERS and (claimed == "bin" or not _is_known(claimed))


def _is_known(extension: str) -> bool:
    known = extension in _TYPES.values() or any(extension in family for family in _FAMILIES)
    return known or bool(filetype.get_type(ext=extension)) or f".{extension}" in _PYTHON_TYPES.types_map[True]
