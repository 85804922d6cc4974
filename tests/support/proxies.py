"""An HTTP proxy and a SOCKS5 proxy on loopback. Whatever host they are asked for, they reach one local port."""

import select
import socket
import threading
from contextlib import suppress
from ipaddress import ip_address
from socketserver import StreamRequestHandler, ThreadingTCPServer


class Relay(StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.upstream_port)) as upstream:
            upstream.sendall(self.handshake())
            peers = {self.connection: upstream, upstream: self.connection}
            while ready := select.select(list(peers), [], [], 30)[0]:
                if not (data := ready[0].recv(65536)):
                    return
                peers[ready[0]].sendall(data)


class HttpRelay(Relay):
    def handshake(self):
        head = b""
        while (line := self.rfile.readline()).strip():
            head += line
        method, target, _ = head.decode().split(maxsplit=2)
        self.server.targets.append(target)
        self.server.heads.append(head.decode())
        if method != "CONNECT":
            return head + b"\r\n"
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        return b""


class SocksRelay(Relay):
    def handshake(self):
        read = self.rfile.read
        read(read(2)[1])
        self.wfile.write(b"\x05\x00")
        kind = read(4)[3]
        host = read(read(1)[0]).decode() if kind == 3 else ip_address(read(4 if kind == 1 else 16))
        self.server.targets.append(f"{host}:{int.from_bytes(read(2))}")
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        return b""


class MockProxy(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, scheme, upstream_port):
        super().__init__(("127.0.0.1", 0), HttpRelay if scheme == "http" else SocksRelay)
        self.url = f"{scheme}://127.0.0.1:{self.server_address[1]}"
        self.upstream_port = upstream_port
        self.targets = []
        self.heads = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *args):
        self.shutdown()
        self.server_close()
