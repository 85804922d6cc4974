"""Why a file cannot be read, in the same words for every format."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from portside.api.errors import PortsideError, TooLargeError, UnreadableDocumentError, UnsupportedContentError
from portside.convert.input import ConvertInput
from portside.convert.sniff import binary_type, names_a_document


def unsupported(media_type: str) -> UnsupportedContentError:
    return UnsupportedContentError(
        f"This is a binary file ({media_type}), not a page or a document that can be read as text. "
        "To save it, use the download tool."
    )


def locked(name: str) -> UnreadableDocumentError:
    return UnreadableDocumentError(
        f"This {name} is encrypted and needs a password. Find a copy without one, or save it with the download tool."
    )


def protected(name: str) -> UnreadableDocumentError:
    return UnreadableDocumentError(f"This {name} is encrypted by its seller (DRM). Find a copy that is free of it.")


def damaged(name: str) -> UnreadableDocumentError:
    return UnreadableDocumentError(
        f"This {name} is damaged or incomplete and cannot be read. Fetch it again, or find another copy."
    )


def too_large(name: str, cause: str) -> TooLargeError:
    return TooLargeError(f"This {name} is too large to read: {cause}. To save it instead, use the download tool.")


@contextmanager
def when_broken(error: Callable[[], PortsideError]) -> Iterator[None]:
    """Parsers raise nearly anything on a broken file. That becomes the `error`."""
    try:
        yield
    except (PortsideError, ImportError, MemoryError):
        raise
    except Exception as cause:
        raise error() from cause


def unreadable(source: ConvertInput) -> PortsideError:
    """For a binary in which no document was found: damaged if it was meant to be one, else unsupported."""
    found = binary_type(source.body, source.content_type)
    return damaged("document") if names_a_document(found, source.url) else unsupported(found)
