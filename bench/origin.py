"""The web, on loopback: `python -m bench.origin [--news] [--folder DIR]`. A path is /KIND/NAME, or /count."""

import argparse
import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from bench.corpora import load_news
from tests.support.documents import pdf_bytes, text_at

HTML, JSON, TEXT = "text/html; charset=utf-8", "application/json", "text/plain"
SENTENCE = "The harbour master logs every vessel that ties up, with its cargo, its crew and its next port."
HUGE = 50 * 2**20
REPORT_PAGES = 20
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def page(name: str, paragraphs: int) -> str:
    return f"<title>{name}</title><main><h1>{name}</h1>{f'<p>{name}: {SENTENCE}</p>' * paragraphs}</main>"


def app(name: str) -> str:
    script = (
        f"fetch('/json/{name}').then(r => r.json()).then(d => root.innerHTML = `<p>${{d.rows[0].name}}: {SENTENCE}`)"
    )
    return f"<title>App</title><div id=root></div><script>{script}</script>"


def site(path: str) -> str:
    """NAME/ links to NAME/1, NAME/2 and NAME/3."""
    name = path.partition("/")[0]
    return page(name, 3) + "".join(f'<a href="{number}">Cargo {number}</a> ' for number in (1, 2, 3))


def notes(path: str) -> str:
    """NAME/VERSION. Its versions differ in one word."""
    name, _, version = path.partition("/")
    return page(name, 100).replace("</main>", f"<h2>Light</h2><p>{name} burns {version} all night.</p></main>")


def cards(name: str) -> str:
    card = '<li class=boat><h3><a href="/page/{0}">{1} boat {0}</a></h3><span class=price>${2}.00</span></li>'
    return f"<main><h1>Boats</h1><ul>{''.join(card.format(n, name, 100 + n * 7 % 12) for n in range(12))}</ul></main>"


def topic(path: str) -> str:
    """NAME/t/ID.json, as Discourse gives it."""
    name = path.partition("/")[0]
    posts = [
        {"id": n, "post_number": n, "username": user, "created_at": "2026-01-02", "cooked": f"<p>{name} by {user}"}
        for n, user in enumerate(("ada", "bo"), 1)
    ]
    return json.dumps({"title": name, "posts_count": 2, "post_stream": {"posts": posts}})


def report_line(name: str, number: int) -> str:
    """Without the page's number in digits, which would make it a running header."""
    return f"{name} has the berth {chr(ord('a') + number) * 3}."


def form(name: str) -> str:
    script = f"document.body.append('{name} ' + boat.value)"
    return f'<label>Boat <input id=boat></label><button onclick="{script}">Log it</button>'


def spelt(name: str) -> str:
    """Its digits as words, which text recognition reads without fail."""
    return " ".join(("Berth", *(DIGITS[int(digit)] for digit in name if digit.isdigit()), "is taken"))


def scan(name: str) -> bytes:
    from tests.support.scans import file_of, scanned

    return file_of("PNG", scanned(text_at(40, 750, spelt(name), 14) + text_at(40, 720, SENTENCE), height=100))


def search_results(name: str) -> str:
    query = name.partition("q=")[2].partition("&")[0]
    return json.dumps({"results": [{"url": f"http://127.0.0.1:1/{query}", "title": query, "content": query}]})


# Each answer holds its NAME, so that a caller can tell its own from another's.
HEALTHY: dict[str, tuple[str, Callable[[str], str | bytes]]] = {
    "page": (HTML, lambda name: page(name, 5)),
    "long": (HTML, lambda name: page(name, 300)),
    "app": (HTML, app),
    "site": (HTML, site),
    "form": (HTML, form),
    "scan": ("image/png", scan),
    "json": (JSON, lambda name: json.dumps({"rows": [{"name": name, "rank": rank} for rank in range(20)]})),
    "pdf": ("application/pdf", lambda name: pdf_bytes(name)),
    "report": ("application/pdf", lambda name: pdf_bytes(*(report_line(name, n + 1) for n in range(REPORT_PAGES)))),
    "notes": (HTML, notes),
    "cards": (HTML, cards),
    "forum": (JSON, topic),
    "engine": (JSON, search_results),
}


def head(length: int, content_type: str = TEXT, status: str = "200 OK", extra: str = "") -> bytes:
    return f"HTTP/1.1 {status}\r\nContent-Type: {content_type}\r\nContent-Length: {length}\r\n{extra}\r\n".encode()


async def misbehave(kind: str, name: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    match kind:
        case "stall":
            await reader.read()
        case "reset":
            writer.write(head(1000) + b"half")
            writer.transport.abort()
        case "drip":
            writer.write(head(1000))
            for _ in range(1000):
                writer.write(b"x")
                await writer.drain()
                await asyncio.sleep(0.05)
        case "loop":
            writer.write(head(0, status="302 Found", extra=f"Location: /loop/{name}\r\nConnection: close\r\n"))
        case "short":
            writer.write(head(1000) + b"less than it said")
        case "excess":
            writer.write(head(len(name)) + name.encode() + head(5) + b"stray")
            await asyncio.wait([asyncio.ensure_future(reader.read())], timeout=0.2)
        case "huge":
            writer.write(head(HUGE, extra="Connection: close\r\n"))
            for _ in range(HUGE // 2**16):
                writer.write(f"{name} ".encode().ljust(2**16, b"."))
                await writer.drain()
        case _:
            writer.write(head(0, status="404 Not Found", extra="Connection: close\r\n"))


def handler(files: dict[str, bytes]) -> Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]:
    served = 0

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        nonlocal served
        with suppress(OSError, asyncio.IncompleteReadError):
            while True:
                request = await reader.readuntil(b"\r\n\r\n")
                path = request.split()[1].decode()
                kind, _, name = path[1:].partition("/")
                served += kind != "count"
                if kind == "count":
                    content_type, body = JSON, str(served).encode()
                elif kind == "echo":
                    sent = re.search(rb"(?im)^authorization: ([^\r]*)", request)
                    content_type, body = TEXT, b"%s sent %s" % (name.encode(), sent[1] if sent else b"nothing")
                elif body := files.get(path.partition("?")[0], b""):
                    content_type = HTML if kind == "news" else "application/octet-stream"
                elif kind in HEALTHY:
                    content_type, made = HEALTHY[kind][0], HEALTHY[kind][1](name)
                    body = made.encode() if isinstance(made, str) else made
                else:
                    await misbehave(kind, name, reader, writer)
                    break
                writer.write(head(len(body), content_type) + body)
        writer.close()

    return serve


async def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--news", action="store_true", help="serve the news data set under /news/")
    parser.add_argument("--folder", type=Path, help="serve its files under /file/")
    options = parser.parse_args()
    files = {f"/news/{sample.id}": sample.source.body for sample in load_news()} if options.news else {}
    files |= {f"/file/{file.name}": file.read_bytes() for file in options.folder.iterdir()} if options.folder else {}
    server = await asyncio.start_server(handler(files), "127.0.0.1", backlog=1024)
    print(json.dumps({"port": server.sockets[0].getsockname()[1]}), flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
