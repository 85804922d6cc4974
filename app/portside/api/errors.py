"""One exception tree. Each class has the `code` that callers see; each message names the cause and the next step."""

from typing import ClassVar


class PortsideError(Exception):
    """The root of the tree. Raised as it is, it means a bug of ours."""

    code: ClassVar[str] = "internal"

    def __init_subclass__(cls, code: str = "") -> None:
        cls.code = code or cls.code


class InvalidRequestError(PortsideError, code="invalid_request"):
    """An argument or a setting is wrong."""


class InvalidUrlError(PortsideError, code="invalid_url"):
    """Not an http or https URL."""


class BlockedAddressError(PortsideError, code="blocked_address"):
    """A private address, or the service's own port."""


class NotAllowedError(PortsideError, code="not_allowed"):
    """The allowlist, a method or a setting is closed to this call."""


class BlockedRedirectError(PortsideError, code="blocked_redirect"):
    """A redirect broke a rule, or there were too many."""


class DisabledError(PortsideError, code="disabled"):
    """Switched off in the settings."""


class NotConfiguredError(PortsideError, code="not_configured"):
    """An endpoint, a key or a browser is missing."""


class UnreachableError(PortsideError, code="unreachable"):
    """No connection could be made, or it broke."""


class TlsError(PortsideError, code="tls"):
    """The TLS handshake or the certificate failed."""


class TimedOutError(PortsideError, code="timeout"):
    """The call's deadline passed."""


class AbortedError(PortsideError, code="aborted"):
    """The call was cancelled."""


class BusyError(PortsideError, code="busy"):
    """The service is at its limit of calls or memory."""


class TooLargeError(PortsideError, code="too_large"):
    """The input is past a stated limit."""


class UnsupportedContentError(PortsideError, code="unsupported_content"):
    """A binary that is no document."""


class UnreadableDocumentError(PortsideError, code="unreadable_document"):
    """A damaged or locked document."""


class CacheMissError(PortsideError, code="cache_miss"):
    """An unknown or expired cache id."""


class NotFoundError(PortsideError, code="not_found"):
    """No such section, page, source or portal."""


class NoDataError(PortsideError, code="no_data"):
    """The page holds no JSON."""


class ProviderAuthError(PortsideError, code="provider_auth"):
    """A provider or an engine refused its key."""


class ProviderQuotaError(PortsideError, code="provider_quota"):
    """A provider or an engine has no credit or rate left."""


class RateLimitedError(ProviderQuotaError):
    """Unlike an empty balance it passes, after `seconds` if the service says."""

    def __init__(self, message: str, seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds


class ProviderError(PortsideError, code="provider_error"):
    """Any other failure of a provider, or of every engine."""


def error_for(code: str, message: str) -> PortsideError:
    """The exception behind an entry's `error`. A code from a later release becomes the root."""
    classes = {cls.code: cls for cls in PortsideError.__subclasses__()}
    return classes.get(code, PortsideError)(message)
