"""Portside's Python client. Only the names exported here are public."""

from importlib import import_module
from typing import TYPE_CHECKING

from portside.api.errors import (
    AbortedError,
    BlockedAddressError,
    BlockedRedirectError,
    BusyError,
    CacheMissError,
    DisabledError,
    InvalidRequestError,
    InvalidUrlError,
    NoDataError,
    NotAllowedError,
    NotConfiguredError,
    NotFoundError,
    PortsideError,
    ProviderAuthError,
    ProviderError,
    ProviderQuotaError,
    TimedOutError,
    TlsError,
    TooLargeError,
    UnreachableError,
    UnreadableDocumentError,
    UnsupportedContentError,
)
from portside.api.version import __version__

if TYPE_CHECKING:
    from portside.client.clients import AsyncClient, Client

__all__ = [
    "AbortedError",
    "AsyncClient",
    "BlockedAddressError",
    "BlockedRedirectError",
    "BusyError",
    "CacheMissError",
    "Client",
    "DisabledError",
    "InvalidRequestError",
    "InvalidUrlError",
    "NoDataError",
    "NotAllowedError",
    "NotConfiguredError",
    "NotFoundError",
    "PortsideError",
    "ProviderAuthError",
    "ProviderError",
    "ProviderQuotaError",
    "TimedOutError",
    "TlsError",
    "TooLargeError",
    "UnreachableError",
    "UnreadableDocumentError",
    "UnsupportedContentError",
    "__version__",
]

# Every worker imports this package too, and has no use for the clients.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> type:
        if name not in ("Client", "AsyncClient"):
            raise AttributeError(f"module 'portside' has no attribute {name!r}")
        return getattr(import_module("portside.client.clients"), name)
