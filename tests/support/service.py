"""The real service in a process of its own, spawned as a host spawns it."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil

PORTSIDE = str(Path(sys.executable).with_name("portside"))
# Saved pages name outside hosts, so the allowlist keeps every test on loopback.
LOOPBACK_ONLY = {"PORTSIDE_NETWORK__ALLOW_PRIVATE": "true", "PORTSIDE_NETWORK__ALLOWLIST": "127.0.0.1,localhost"}


def clean_environment(folder, **extra):
    """This machine's environment without its proxies or its Portside settings. The settings file is an empty one."""
    config = Path(folder) / "config.toml"
    config.touch()
    ours = re.compile(r"PORTSIDE_|DSH_NETWORK_|CRW_|SSL_CERT_FILE|.*_PROXY$", re.IGNORECASE)
    inherited = {name: value for name, value in os.environ.items() if not ours.match(name)}
    data = dict.fromkeys(("XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), str(Path(folder) / "data"))
    return inherited | {"PORTSIDE_CONFIG": str(config)} | data | extra


def run_cli(*words, env=LOOPBACK_ONLY, **options):
    with tempfile.TemporaryDirectory() as folder:
        environment = clean_environment(folder, **env)
        command = [PORTSIDE, *map(str, words)]
        return subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", timeout=90, **options)


def eventually(condition, seconds=20):
    """Waits for a condition. The limit only keeps a failing test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


def next_args(entry):
    """The arguments of the call that the entry's last warning names."""
    return json.loads(re.search(r"Next: \w+ (.*)$", entry["warnings"][-1])[1])


def running(processes):
    alive = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive


def named(processes, matches):
    """Those whose name matches. A process may end while it is being asked."""
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += [process] * bool(matches(process.name().lower()))
    return found


class Service:
    def __init__(self, env=LOOPBACK_ONLY, command=(PORTSIDE, "server")):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name) / "stderr"
        environment = clean_environment(self._folder.name, **env)
        self.config = Path(environment["PORTSIDE_CONFIG"])
        with self._log.open("wb") as stderr:
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr, env=environment
            )
        self.ready_line = self.process.stdout.readline()
        assert self.ready_line, self.log()
        self.port = json.loads(self.ready_line)["port"]
        self.url = f"http://127.0.0.1:{self.port}"
        limits = httpx2.Limits(max_connections=None)
        self.http = httpx2.Client(base_url=self.url, trust_env=False, verify=False, timeout=120, limits=limits)

    def call(self, tool, settings=None, **args):
        """The entry of one call."""
        response = self.http.post("/invoke", json={"tool": tool, "args": args, "settings": settings})
        assert response.status_code == 200, response.text
        return response.json()["results"][0]

    def log(self):
        return self._log.read_text(encoding="utf-8")

    def children(self):
        return running(psutil.Process(self.process.pid).children(recursive=True))

    def __enter__(self):
        return self

    def __exit__(self, *args):
        self.http.close()
        with self.process:
            self.process.terminate()
        self._folder.cleanup()
