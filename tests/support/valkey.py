"""A real Valkey server on loopback."""

import socket
import subprocess

import valkey

from tests.support.needs import program
from tests.support.service import eventually

PASSWORD = "valkey-PASSWORD"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class ValkeyServer:
    def __init__(self, *options):
        self.port = free_port()
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}"
        self.client = valkey.Valkey.from_url(self.url)
        self._options = options
        self.start()

    def start(self):
        own = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", "", "--requirepass", PASSWORD]
        self.process = subprocess.Popen([program("valkey-server"), *own, *self._options], stdout=subprocess.DEVNULL)
        eventually(self._answers)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        try:
            return self.client.ping()
        except valkey.ConnectionError:
            return False

    def __enter__(self):
        return self

    def __exit__(self, *args):
        self.client.close()
        self.kill()
