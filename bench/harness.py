"""What the benchmarks of the running service share: isolation, child processes, a light client and memory."""

import asyncio
import compileall
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import quantiles
from typing import Any

import psutil

PORTSIDE = str(Path(sys.executable).with_name("portside"))
MB = 1_000_000


def isolate() -> None:
    """Runs this benchmark again in a network namespace that has only loopback, so nothing can wander (Linux)."""
    if not os.environ.get("BENCH_ISOLATED"):
        os.environ["BENCH_ISOLATED"] = "1"
        script = 'ip link set lo up && exec "$@"'
        user = [] if os.geteuid() == 0 else ["--map-root-user"]
        os.execvp("unshare", ["unshare", "--net", *user, "sh", "-c", script, "sh", sys.executable, *sys.orig_argv[1:]])


def compile_source() -> None:
    """As an install does. A checkout may have no bytecode, and would be compiled at each start."""
    compileall.compile_dir(Path(__file__).parents[1] / "app", quiet=1)


@contextmanager
def spawned(command: Sequence[str], **env: str) -> Iterator[subprocess.Popen[bytes]]:
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    inherited = {name: value for name, value in os.environ.items() if not name.upper().endswith("_PROXY")}
    with subprocess.Popen(command, env=inherited | env, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def listening(command: Sequence[str], **env: str) -> Iterator[tuple[psutil.Process, int]]:
    """A server that prints a ready line, and its port."""
    with spawned(command, **env) as process:
        assert process.stdout
        yield psutil.Process(process.pid), json.loads(process.stdout.readline())["port"]


@contextmanager
def portside(command: str = PORTSIDE, **env: str) -> Iterator[tuple[psutil.Process, int]]:
    """With default settings, but for a guard that admits 127.0.0.1 and nothing else."""
    guard = {"PORTSIDE_NETWORK__PRIVATE_HOSTS": "127.0.0.1", "PORTSIDE_NETWORK__ALLOWLIST": "127.0.0.1"}
    with (
        tempfile.NamedTemporaryFile() as empty,
        listening([command, "server", "--config", empty.name], **guard | env) as up,
    ):
        yield up


@contextmanager
def origin(*options: str) -> Iterator[str]:
    with listening([sys.executable, "-m", "bench.origin", *options]) as (_, port):
        yield f"http://127.0.0.1:{port}"


class Connection:
    """One keep-alive connection. A full HTTP client would cost as much CPU as the service that it measures."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def request(self, path: str, body: object = None) -> Any:
        reader, writer = self._streams = self._streams or await asyncio.open_connection("127.0.0.1", self._port)
        method, data = ("GET", b"") if body is None else ("POST", json.dumps(body).encode())
        writer.write(
            f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(data)}\r\n\r\n".encode() + data
        )
        head = await reader.readuntil(b"\r\n\r\n")
        length = int(head.lower().partition(b"content-length:")[2].split()[0])
        return json.loads(await reader.readexactly(length))

    async def call(self, tool: str, **args: object) -> dict[str, Any]:
        reply = await self.request("/invoke", {"tool": tool, "args": args})
        entry: dict[str, Any] = reply["results"][0]
        return entry

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()
        self._streams = None


def tree_memory(roots: Sequence[psutil.Process]) -> int:
    """The proportional set size of the processes and all their descendants, so that shared pages count once."""
    total = 0
    for process in (each for root in roots for each in (root, *root.children(recursive=True))):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total


@contextmanager
def memory_samples(roots: Sequence[psutil.Process], every_s: float = 0.05) -> Iterator[list[int]]:
    samples, done = [tree_memory(roots)], threading.Event()

    def sample() -> None:
        while not done.wait(every_s):
            samples.append(tree_memory(roots))

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()
        samples.append(tree_memory(roots))


def percentile_95(values: Sequence[float]) -> float:
    return quantiles(values, n=20, method="inclusive")[-1]
