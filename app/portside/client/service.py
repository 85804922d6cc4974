"""The service that a client talks to: one that it joins, or a child process that it owns."""

import json
import os
import secrets
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import httpx2

from portside.api.errors import InvalidRequestError, UnreachableError
from portside.client.methods import SAFE_TO_REPEAT
from portside.client.wire import body_of

_SECONDS_TO_START = 30
_SECONDS_TO_STOP = 1.5


class Address(NamedTuple):
    url: str
    headers: dict[str, str]


class Service:
    def __init__(self, port: int | None, token: str | None, config: str | os.PathLike[str] | None) -> None:
        self._port = port
        self._owned = port is None
        self._token = token or (secrets.token_urlsafe(24) if self._owned else None)
        self._config = config
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped = False
        self._lock = threading.Lock()

    def address(self) -> Address:
        """Starts our own service if it is not running, which blocks until it is ready."""
        with self._lock:
            if self._stopped:
                raise RuntimeError("This client is closed. Make a new one.")
            if self._owned and (self._process is None or self._process.poll() is not None):
                self._reap()
                self._spawn()
            return self._address()

    def request(self, tool: str, options: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments of the POST that makes a call."""
        url, headers = self.address()
        return {"url": f"{url}/invoke", "content": body_of(tool, options), "headers": headers}

    def check_may_repeat(self, tool: str, error: httpx2.TransportError, is_repeat: bool) -> None:
        """After a lost connection. Raises unless our own service has died, and sending the call again does no harm."""
        if process := self._process:
            # A process closes its sockets a moment before it is seen to end.
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
        has_died = process is not None and process.returncode is not None
        is_harmless = isinstance(error, httpx2.ConnectError) or tool in SAFE_TO_REPEAT
        if is_repeat or not (has_died and is_harmless):
            raise UnreachableError(
                f"The Portside service did not answer ({type(error).__name__}). Call again."
            ) from error

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            if process := self._process:
                for ask in (self._ask_to_shut_down, process.terminate, process.kill):
                    if process.poll() is None:
                        ask()
                        with suppress(subprocess.TimeoutExpired):
                            process.wait(_SECONDS_TO_STOP)
                self._reap()

    def _address(self) -> Address:
        return Address(
            f"http://127.0.0.1:{self._port}", {"Authorization": f"Bearer {self._token}"} if self._token else {}
        )

    def _spawn(self) -> None:
        options = ["--config", os.fspath(self._config)] if self._config else []
        # stdin stays open and unwritten: its end tells the service that we are gone.
        process = self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "portside", "server", *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, "PORTSIDE_TOKEN": self._token or ""},
        )
        assert process.stdout
        start_timer = threading.Timer(_SECONDS_TO_START, process.kill)
        start_timer.start()
        try:
            ready_line = process.stdout.readline()
        finally:
            start_timer.cancel()
        if not ready_line:
            reason = process.communicate()[1].decode(errors="replace").strip().removeprefix("portside: ")
            kind = InvalidRequestError if process.returncode == 2 else UnreachableError
            raise kind(f"The Portside service did not start. {reason or 'Run `portside server` to see why.'}")
        self._port = json.loads(ready_line)["port"]

    def _ask_to_shut_down(self) -> None:
        url, headers = self._address()
        with suppress(httpx2.TransportError):
            httpx2.post(f"{url}/shutdown", headers=headers, timeout=_SECONDS_TO_STOP, trust_env=False, verify=False)

    def _reap(self) -> None:
        if self._process:
            # Leaving the context closes the pipes and waits.
            with self._process:
                self._process = None
