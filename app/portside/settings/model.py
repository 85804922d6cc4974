"""Every setting: its default, its label, its meaning and its traits. An empty string means "not set"."""

import os
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field, SecretStr, create_model

from portside.settings.fields import Section, SentTo, Trait, fields_of, setting
from portside.settings.logins import Logins
from portside.settings.names import ENGINE_IDS, BackendName, EngineId, EscalationStep, ToolName
from portside.settings.values import (
    BaseUrl,
    CacheUrl,
    ExistingFile,
    HeaderName,
    HeaderText,
    Host,
    ListOf,
    Method,
    OcrLanguage,
    Positive,
    ProxyUrl,
    Seconds,
    Secret,
    TimeoutMs,
)

FIXED, AT_START, EDITABLE, GUARD = Trait
MIB = 1024 * 1024
USER_AGENT = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/156.0.0.0 Safari/537.36"
)
_UNSET = SecretStr("")
_TIMEOUT = ("Timeout (ms)", None, EDITABLE)
_MAX_BYTES = ("Largest body (bytes)", "After decompression. A larger one is refused.")
_MAX_CHARS = ("Longest text (characters)", "A longer one is cut, with a warning.", EDITABLE)


class NetworkSettings(Section):
    allow_private: bool = setting(
        False, "Allow private addresses", "All but link-local and cloud metadata ones. Prefer private_hosts.", GUARD
    )
    private_hosts: ListOf[Host] = setting(
        (),
        "Private hosts to allow",
        "host, host:port or a CIDR range, for calls that start at a private address.",
        GUARD,
    )
    allowlist: ListOf[Host] = setting(
        (), "Allowlist", "Such as example.com, *.example.com. Empty allows every public host.", GUARD
    )
    redirect_protection: bool = setting(False, "Keep redirects within one site", None, GUARD)
    protocol_lock: bool = setting(True, "Refuse redirects from https to http", None, GUARD)
    max_redirects: Annotated[int, Field(ge=0, le=100)] = setting(10, "Most redirects", None, EDITABLE)
    fake_ip: bool = setting(
        True, "Allow fake-IP DNS", "Lets names resolve to the stand-in addresses of Clash and sing-box.", GUARD
    )
    user_agent: HeaderText = setting(USER_AGENT, "User-Agent", None, EDITABLE)
    proxy: ProxyUrl = setting(
        "", "Proxy", "An http, https or socks5 URL. Empty uses the variables, else the system's proxy.", AT_START
    )
    ca_file: ExistingFile = setting(
        "", "Extra certificates", "A PEM file of CAs to trust beside the system's. Else SSL_CERT_FILE.", AT_START
    )


class FetchSettings(Section):
    timeout_ms: TimeoutMs = setting(25_000, *_TIMEOUT)
    max_bytes: Positive = setting(50 * MIB, *_MAX_BYTES)
    max_chars: Positive = setting(3_000_000, *_MAX_CHARS)
    backend: BackendName = setting("auto", "Backend", "auto fetches directly, and escalates when it must.")
    escalate: ListOf[EscalationStep] = setting(
        ("browser",),
        "Escalation",
        "What auto tries, in order, on a JavaScript shell or a refusal. Empty tries nothing.",
    )


class HttpSettings(Section):
    timeout_ms: TimeoutMs = setting(25_000, *_TIMEOUT)
    methods: ListOf[Method] = setting(
        ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"), "Allowed methods", None, GUARD
    )


class SearchSettings(Section):
    timeout_ms: TimeoutMs = setting(25_000, *_TIMEOUT)
    engine_timeout_ms: TimeoutMs = setting(15_000, "Timeout of one engine (ms)", None, EDITABLE)
    engines: ListOf[EngineId] = setting(
        ("duckduckgo", "bing", "baidu"),
        "Engine order",
        "Asked in turn. Unset, it adapts to the query and falls back to Tavily's keyless mode and other keyless APIs.",
        EDITABLE,
    )
    max_results: Annotated[int, Field(ge=1, le=20)] = setting(
        10, "Results", "Unless a call asks for a count.", EDITABLE
    )


class EngineSettings(Section):
    endpoint: BaseUrl = setting("", "Endpoint", "A base URL, to which the engine adds its path.")
    api_key: Secret = setting(_UNSET, "API key", "Sent only to its endpoint.", SentTo("endpoint"))
    options: dict[str, str | int | bool | list[str]] = setting({}, "Options", "The docs of search list them.", EDITABLE)


if TYPE_CHECKING:
    EnginesSettings = Section
else:
    # fastCRW is a provider too, and has a section of its own.
    _TABLES = {name: (EngineSettings, EngineSettings()) for name in ENGINE_IDS if name != "crw"}
    EnginesSettings = create_model("EnginesSettings", __base__=Section, **_TABLES)


class Crawl4aiSettings(Section):
    url: BaseUrl = setting("", "Server URL", "Such as http://127.0.0.1:11235")
    auth_header_name: HeaderName = setting("Authorization", "Header name")
    auth_header_value: Secret = setting(_UNSET, "Header value", 'Sent as it is, so include "Bearer ".', SentTo("url"))
    timeout_ms: TimeoutMs = setting(60_000, *_TIMEOUT)
    max_chars: Positive = setting(200_000, *_MAX_CHARS)


class CrwSettings(Section):
    base_url: BaseUrl = setting("https://api.fastcrw.com", "Server URL", "The cloud, or a server of your own.")
    api_key: Secret = setting(_UNSET, "API key", "Also CRW_API_KEY. Only the cloud needs one.", SentTo("base_url"))
    search: bool = setting(True, "Use for searches")
    fetch: bool = setting(True, "Use for pages")
    answer: bool = setting(False, "Ask searches for an answer too")
    timeout_ms: TimeoutMs = setting(60_000, *_TIMEOUT)
    max_chars: Positive = setting(100_000, *_MAX_CHARS)


class CrawlSettings(Section):
    # Many MCP clients give up after a minute.
    timeout_ms: TimeoutMs = setting(55_000, "Timeout (ms)", None, EDITABLE)
    max_pages: Positive = setting(1000, "Most pages of one call", "A larger maxPages is lowered to this.")
    max_saved_pages: Positive = setting(
        20_000, "Most pages to save", "For the library, and for --out unless --max-pages is given."
    )
    obey_robots: bool = setting(True, "Obey robots.txt", "Its rules and its Crawl-delay.", GUARD)


class LibrarySettings(Section):
    dir: str = setting("", "Folder", "Empty means a folder in the user's data folder.", FIXED)
    max_bytes: Positive = setting(
        500 * MIB, "Most that models can add (bytes)", "Over all manuals. What a person adds does not count.", FIXED
    )


class DownloadSettings(Section):
    timeout_ms: TimeoutMs = setting(110_000, *_TIMEOUT)
    max_bytes: Positive = setting(100 * MIB, *_MAX_BYTES)
    workspace_dir: str = setting("", "Workspace folder", 'Files for dest "workspace" go into its "downloads" folder.')


class BrowseSettings(Section):
    timeout_ms: TimeoutMs = setting(60_000, "Timeout (ms)", None, EDITABLE)
    max_sessions: Positive = setting(8, "Most sessions", "One more closes the one that is idle longest.", FIXED)
    idle_s: Seconds = setting(600, "Close a session when idle for (s)", None, FIXED)
    upload_dir: str = setting(
        "", "Folder for uploads", "A model can send any file in it to any site. Empty allows none.", GUARD
    )


class BrowserSettings(Section):
    executable: str = setting("", "Program", "Empty finds a Chromium, Chrome or Edge, or Playwright's own.", AT_START)
    sandbox: bool = setting(True, "Use Chromium's sandbox", "It is always off for root.", AT_START, GUARD)
    max_pages: Positive = setting(4, "Most pages at once", None, AT_START)
    idle_s: Seconds = setting(120, "Close when idle for (s)", None, AT_START)


class OcrSettings(Section):
    enabled: bool = setting(True, "Recognise text in scans and pictures", "It needs Tesseract.")
    languages: ListOf[OcrLanguage] = setting(
        (),
        "Languages",
        "Tesseract's names, such as eng, chi_sim. Empty is English and those that the document or the system suggests.",
    )
    executable: str = setting("", "Program", "Empty finds Tesseract.", AT_START)


class SemanticSettings(Section):
    model: str = setting(
        "",
        "Model",
        "The name of a model that `portside model` has downloaded, or a folder. Empty ranks by words alone.",
        FIXED,
    )
    timeout_ms: TimeoutMs = setting(500, "Timeout (ms)", "The most that the model adds to a query.", EDITABLE)


class CacheSettings(Section):
    url: CacheUrl = setting(
        "",
        "Shared cache",
        "A Valkey or Redis server, as redis://, rediss:// or unix://. Empty shares nothing.",
        AT_START,
    )
    max_entries: Positive = setting(48, "Most texts", None, AT_START)
    max_chars: Positive = setting(16 * MIB, "Most characters in all", None, AT_START)
    ttl_s: Seconds = setting(300, "Reuse a fetch for (s)", "Counted from its download.", AT_START)
    id_ttl_s: Seconds = setting(3600, "Keep an id for (s)", "Counted from its last read.", AT_START)


class ServerSettings(Section):
    workers: Positive = setting(
        min(os.cpu_count() or 1, 4), "Conversion processes", "By default one for each core, at most 4.", AT_START
    )
    max_calls: Positive = setting(128, "Most calls at once", 'Past this, the answer is "busy".', FIXED)
    log_level: Literal["debug", "info", "warning", "error"] = setting("info", "Log level", None, AT_START)
    allow_config_edit: bool = setting(
        False, "Let a model edit settings", "Only timeouts, text limits and search; never guards or keys.", FIXED, GUARD
    )
    disabled_tools: ListOf[ToolName] = setting(
        ("download",), "Tools to switch off", "Once saved, the list also binds a dsh-network host.", FIXED, GUARD
    )


class Settings(Section):
    network: NetworkSettings = NetworkSettings()
    fetch: FetchSettings = FetchSettings()
    http: HttpSettings = HttpSettings()
    search: SearchSettings = SearchSettings()
    engines: EnginesSettings = EnginesSettings()
    crawl4ai: Crawl4aiSettings = Crawl4aiSettings()
    crw: CrwSettings = CrwSettings()
    crawl: CrawlSettings = CrawlSettings()
    library: LibrarySettings = LibrarySettings()
    download: DownloadSettings = DownloadSettings()
    browse: BrowseSettings = BrowseSettings()
    browser: BrowserSettings = BrowserSettings()
    ocr: OcrSettings = OcrSettings()
    semantic: SemanticSettings = SemanticSettings()
    cache: CacheSettings = CacheSettings()
    server: ServerSettings = ServerSettings()
    logins: Logins = setting({}, "Logins", "One table for each.", FIXED, GUARD)


FIELDS = dict(fields_of(Settings))
SECRET_OF_ENDPOINT = {
    f"{key.rpartition('.')[0]}.{mark.endpoint}": key
    for key, field in FIELDS.items()
    for mark in field.metadata
    if isinstance(mark, SentTo)
}


def keys_with(*traits: Trait) -> list[str]:
    return [key for key, field in FIELDS.items() if any(trait in field.metadata for trait in traits)]
