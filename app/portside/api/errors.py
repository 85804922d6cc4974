"""One exception tree. Each class has the `code` that callers see; each message names the cause and the next step."""

from typing import ClassVar


class PortsideError(Exception):
    """The root of the tree. Raised as it is, it means a bug of ours."""

    code: ClassVar[str] = "internal"


class InvalidRequestError(PortsideError):
    """An argument or a setting is wrong."""

    code = "invalid_request"


class InvalidUrlError(PortsideError):
    """Not an http or https URL."""

    code = "invalid_url"


class BlockedAddressError(PortsideError):
    """A private address, or the service's own port."""

    code = "blocked_address"


class NotAllowedError(PortsideError):
    """The allowlist, a method or a setting is closed to this call."""

    code = "not_allowed"


class BlockedRedirectError(PortsideError):
    """A redirect broke a rule, or there were too many."""

    code = "blocked_redirect"


class DisabledError(PortsideError):
    """Switched off in the settings."""

    code = "disabled"


class NotConfiguredError(PortsideError):
    """An endpoint, a key or a browser is missing."""

    code = "not_configured"


class UnreachableError(PortsideError):
    """No connection could be made, or it broke."""

    code = "unreachable"


class TlsError(PortsideError):
    """The TLS handshake or the certificate failed."""

    code = "tls"


class TimedOutError(PortsideError):
    """The call's deadline passed."""

    code = "timeout"


class AbortedError(PortsideError):
    """The call was cancelled."""

    code = "aborted"


class BusyError(PortsideError):
    """The service is at its limit of calls or memory."""

    code = "busy"


class TooLargeError(PortsideError):
    """The input is past a stated limit."""

    code = "too_large"


class UnsupportedContentError(PortsideError):
    """A binary that is no document."""

    code = "unsupported_content"


class UnreadableDocumentError(PortsideError):
    """A damaged or locked document."""

    code = "unreadable_document"


class CacheMissError(PortsideError):
    """An unknown or expired cache id."""

    code = "cache_miss"


class NotFoundError(PortsideError):
    """No such section, page, source or portal."""

    code = "not_found"


class NoDataError(PortsideError):
    """The page holds no JSON."""

    code = "no_data"


class ProviderAuthError(PortsideError):
    """A provider or an engine refused its key."""

    code = "provider_auth"


class ProviderQuotaError(PortsideError):
    """A provider or an engine has no credit or rate left."""

    code = "provider_quota"


class ProviderError(PortsideError):
    """Any other failure of a provider, or of every engine."""

    code = "provider_error"


def error_for(code: str, message: str) -> PortsideError:
    """The exception behind an entry's `error`. A code from a later release becomes the root."""
    classes = {cls.code: cls for cls in PortsideError.__subclasses__()}
    return classes.get(code, PortsideError)(message)
