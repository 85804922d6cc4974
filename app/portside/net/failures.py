"""The failures of a connection, as our errors."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager

import httpcore2
import socksio
from httpx2 import URL

from portside.api.errors import InvalidRequestError, TlsError, UnreachableError
from portside.net.urls import authority, host_of, port_of

_CONNECTION_FAILURES = (
    httpcore2.NetworkError,
    httpcore2.ProtocolError,
    httpcore2.ProxyError,
    httpcore2.TimeoutException,
    socksio.ProtocolError,
    OSError,
)


@contextmanager
def transport_errors(url: URL, proxy: URL | None = None) -> Iterator[None]:
    try:
        yield
    except httpcore2.LocalProtocolError:
        raise InvalidRequestError("The request cannot be sent as HTTP. Check its method and headers.") from None
    except _CONNECTION_FAILURES as error:
        target = authority(host_of(url), port_of(url))
        cause: BaseException = error
        while not isinstance(cause, OSError) and cause.args and isinstance(cause.args[0], BaseException):
            cause = cause.args[0]
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise TlsError(
                f"The certificate of {target} was not accepted: {cause.verify_message}. "
                "If a private CA signed it, set network.ca_file or SSL_CERT_FILE."
            ) from None
        if isinstance(cause, ssl.SSLError):
            raise TlsError(f"TLS with {target} failed: {cause.reason}. Check that it serves https.") from None
        route = f" through the proxy {authority(host_of(proxy), port_of(proxy))}" if proxy else ""
        reason = str(cause.__cause__ or cause)[:200].rstrip(".") or "it was closed"
        raise UnreachableError(
            f"The connection to {target}{route} failed: {reason}. Check the URL, or try again."
        ) from None
