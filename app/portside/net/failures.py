"""The failures of a connection, as our errors."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager

import anyio
import httpcore2
import socksio
from httpx2 import URL

from portside.api.errors import InvalidRequestError, TlsError, UnreachableError
from portside.net.urls import authority, host_of, port_of, shown

_CONNECTION_FAILURES = (
    httpcore2.NetworkError,
    httpcore2.ProtocolError,
    httpcore2.ProxyError,
    httpcore2.TimeoutException,
    socksio.ProtocolError,
    OSError,
)
_DISCONNECTS = (httpcore2.ReadError, httpcore2.WriteError, anyio.BrokenResourceError, anyio.EndOfStream)


class IncompleteError(UnreachableError):
    """The reply began, but its body is not whole. A browser would silently show the part."""


class DroppedError(UnreachableError):
    """The server took the connection and hung up without a reply, as some bot filters do."""


class UnansweredWriteError(UnreachableError):
    """The connection broke after a write was sent, so the server may have acted on it."""


class HandshakeRefusedError(TlsError):
    """The server ended the handshake with an alert, as other bot filters do."""


@contextmanager
def transport_errors(url: URL, proxy: URL | None = None) -> Iterator[None]:
    """Around all that comes before a reply's body."""
    try:
        yield
    except httpcore2.LocalProtocolError:
        raise InvalidRequestError("The request cannot be sent as HTTP. Check its method and headers.") from None
    except _CONNECTION_FAILURES as error:
        target, cause = authority(host_of(url), port_of(url)), _cause_of(error)
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise bad_certificate(target, cause.verify_message) from None
        if isinstance(cause, ssl.SSLError):
            failure = HandshakeRefusedError if "ALERT" in str(cause.reason) else TlsError
            raise failure(f"TLS with {target} failed: {cause.reason}. Check that it serves https.") from None
        route = f" through the proxy {authority(host_of(proxy), port_of(proxy))}" if proxy else ""
        hung_up = isinstance(error, _DISCONNECTS) or isinstance(cause, _DISCONNECTS) or "disconnected" in str(error)
        raise (DroppedError if hung_up else UnreachableError)(
            f"The connection to {target}{route} failed: {_reason(cause)}. Check the URL, or try again."
        ) from None


@contextmanager
def body_errors(url: URL) -> Iterator[None]:
    try:
        yield
    except _CONNECTION_FAILURES as error:
        raise broke_off(url, _reason(_cause_of(error))) from None


def bad_certificate(target: str, reason: str) -> TlsError:
    advice = "If a private CA signed it, set network.ca_file or SSL_CERT_FILE."
    return TlsError(f"The certificate of {target} was not accepted: {reason}. {advice}")


def broke_off(url: URL, reason: str) -> IncompleteError:
    return IncompleteError(f"The body of {shown(url)} broke off: {reason}. Try again.")


def _cause_of(error: BaseException) -> BaseException:
    while not isinstance(error, OSError) and error.args and isinstance(error.args[0], BaseException):
        error = error.args[0]
    return error


def _reason(cause: BaseException) -> str:
    # h11 ends with the bytes that it could not read, and those could repeat a key.
    return str(cause.__cause__ or cause).partition(": bytearray(")[0][:200].rstrip(".") or "it was closed"
