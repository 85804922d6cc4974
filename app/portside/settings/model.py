"""Every setting and its default. An empty string means "not set". `config.example.toml` explains each one."""

import os
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SecretStr

from portside.settings.values import (
    BaseUrl,
    ExistingFile,
    HeaderText,
    Host,
    ListOf,
    Positive,
    ProxyUrl,
    Seconds,
    Secret,
    TimeoutMs,
)

MIB = 1024 * 1024
USER_AGENT = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/156.0.0.0 Safari/537.36"
)

Backend = Literal["auto", "direct", "browser", "crawl4ai", "crw"]
EngineId = Literal["bing", "duckduckgo", "baidu", "searxng", "brave", "github", "wikipedia", "crw"]
ToolName = Literal[
    "fetch", "http_request", "search", "crawl4ai", "crw", "fetch_data", "sitemap", "download", "config", "doctor"
]
Method = Annotated[
    str,
    Field(pattern=r"^[A-Za-z-]{1,20}$"),
    BeforeValidator(lambda method: method.upper() if isinstance(method, str) else method),
]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class NetworkSettings(Section):
    allow_private: bool = False
    private_hosts: ListOf[Host] = ()
    allowlist: ListOf[Host] = ()
    redirect_protection: bool = False
    protocol_lock: bool = True
    max_redirects: Annotated[int, Field(ge=0, le=100)] = 10
    fake_ip: bool = True
    user_agent: HeaderText = USER_AGENT
    proxy: ProxyUrl = ""
    ca_file: ExistingFile = ""


class FetchSettings(Section):
    timeout_ms: TimeoutMs = 25_000
    max_bytes: Positive = 50 * MIB
    max_chars: Positive = 3_000_000
    backend: Backend = "auto"
    escalate: ListOf[Literal["browser", "crawl4ai", "crw"]] = ("browser",)


class HttpSettings(Section):
    timeout_ms: TimeoutMs = 25_000
    methods: ListOf[Method] = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")


class SearchSettings(Section):
    timeout_ms: TimeoutMs = 25_000
    engine_timeout_ms: TimeoutMs = 15_000
    engines: ListOf[EngineId] = ("bing", "duckduckgo", "baidu")
    max_results: Annotated[int, Field(ge=1, le=20)] = 10


class EngineSettings(Section):
    endpoint: BaseUrl = ""
    api_key: Secret = SecretStr("")
    options: dict[str, str | int | bool | list[str]] = {}


class EnginesSettings(Section):
    bing: EngineSettings = EngineSettings()
    duckduckgo: EngineSettings = EngineSettings()
    baidu: EngineSettings = EngineSettings()
    searxng: EngineSettings = EngineSettings()
    brave: EngineSettings = EngineSettings()
    github: EngineSettings = EngineSettings()
    wikipedia: EngineSettings = EngineSettings()


class Crawl4aiSettings(Section):
    url: BaseUrl = ""
    auth_header_name: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]*$")] = "Authorization"
    auth_header_value: Secret = SecretStr("")
    timeout_ms: TimeoutMs = 60_000
    max_chars: Positive = 200_000


class CrwSettings(Section):
    base_url: BaseUrl = "https://api.fastcrw.com"
    api_key: Secret = SecretStr("")
    search: bool = True
    fetch: bool = True
    answer: bool = False
    timeout_ms: TimeoutMs = 60_000
    max_chars: Positive = 100_000


class DownloadSettings(Section):
    timeout_ms: TimeoutMs = 110_000
    max_bytes: Positive = 100 * MIB
    workspace_dir: str = ""


class BrowserSettings(Section):
    executable: str = ""
    sandbox: bool = True
    max_pages: Positive = 4
    idle_s: Seconds = 120


class CacheSettings(Section):
    max_entries: Positive = 48
    max_chars: Positive = 16 * MIB
    ttl_s: Seconds = 300


class ServerSettings(Section):
    workers: Positive = min(os.cpu_count() or 1, 4)
    max_calls: Positive = 128
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    allow_config_edit: bool = False
    disabled_tools: ListOf[ToolName] = ("download",)


class Settings(Section):
    network: NetworkSettings = NetworkSettings()
    fetch: FetchSettings = FetchSettings()
    http: HttpSettings = HttpSettings()
    search: SearchSettings = SearchSettings()
    engines: EnginesSettings = EnginesSettings()
    crawl4ai: Crawl4aiSettings = Crawl4aiSettings()
    crw: CrwSettings = CrwSettings()
    download: DownloadSettings = DownloadSettings()
    browser: BrowserSettings = BrowserSettings()
    cache: CacheSettings = CacheSettings()
    server: ServerSettings = ServerSettings()
