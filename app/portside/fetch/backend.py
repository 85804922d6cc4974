"""What every backend has."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from portside.api.document import Document
from portside.call.call import Call, Target
from portside.settings import Settings


@dataclass(frozen=True)
class Backend:
    read: Callable[[Target, Call], Awaitable[Document]]
    # The deadline of a call that names this backend and gives none.
    timeout_ms: Callable[[Settings], int] = lambda settings: settings.fetch.timeout_ms
