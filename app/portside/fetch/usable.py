"""For a tool that reads many pages: whether a document is the page that was asked for."""

from portside.api.errors import NotFoundError, UnreachableError
from portside.document.model import Document

_GONE = (404, 410)
_OBSTACLES = {"shell": "The page needs JavaScript rendering.", "wall": "The page is a bot wall."}


def require_content(document: Document) -> None:
    if document.status_code >= 400:
        error = NotFoundError if document.status_code in _GONE else UnreachableError
        raise error(f"The page answered HTTP {document.status_code}.")
    if document.notices.obstacle in _OBSTACLES:
        raise UnreachableError(_OBSTACLES[document.notices.obstacle])
