"""The tools in this process, for tests that inject a resolver and a connector."""

import socket
import tempfile
from contextlib import asynccontextmanager

from portside.net.network import Network, system_connector
from portside.runtime.runtime import Runtime, parse_call
from portside.settings.store import SettingsStore
from tests.support.service import clean_environment


class FakeInternet:
    """Resolves only the `names` given, and takes every connection to loopback, whatever its address."""

    def __init__(self, names=(), ports=()):
        self.names = dict(names)
        self.ports = dict(ports)
        self.connections = []

    async def resolve(self, host):
        if host not in self.names:
            raise socket.gaierror(host)
        answer = self.names[host]
        return answer() if callable(answer) else answer

    async def connect(self, address, port):
        self.connections.append((address, port))
        return await system_connector("127.0.0.1", self.ports.get(port, port))


@asynccontextmanager
async def tools(internet=None, **env):
    """Yields `call(tool, settings, **args)`, which returns the entry. Its `runtime` is an attribute."""
    internet = internet or FakeInternet()
    with tempfile.TemporaryDirectory() as folder:
        store = SettingsStore(None, clean_environment(folder, **env))
        network = Network(store.current().network, store.environ, resolver=internet.resolve, connector=internet.connect)
        runtime = Runtime(store, network)

        async def call(tool, settings=None, **args):
            parsed = parse_call({"tool": tool, "args": args, "settings": settings}, store.current())
            return (await runtime.invoke(*parsed)).to_wire()

        call.runtime = runtime
        try:
            yield call
        finally:
            await runtime.aclose()
