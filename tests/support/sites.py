"""Small sites for crawls, on an `Origin`."""

import threading
import time
from collections import Counter


def page(title, *links, text="", head=""):
    """A link is an address, or an address and its words."""
    pairs = (link if isinstance(link, tuple) else (link, "More") for link in links)
    items = "".join(f'<li><a href="{address}">{words}</a></li>' for address, words in pairs)
    body = f"<h1>{title}</h1><p>{text or f'This is all that there is to say about {title}.'}</p><ul>{items}</ul>"
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body><main>{body}</main></body></html>"


def star(origin, count, handler=None, folder="/"):
    """A start page that links to `count` others, and its URL."""
    for number in range(count):
        origin.on(f"{folder}p{number}", handler or (lambda exchange: exchange.reply(page(exchange.path))))
    return origin.serve(folder, page("Start", *(f"p{number}" for number in range(count))))


def asked(origin):
    """How often each page was asked for."""
    return Counter(seen.target for seen in origin.requests if seen.path != "/robots.txt")


def paths(entry):
    return ["/" + each["url"].split("/", 3)[3] for each in entry["pages"]]


class Crowd:
    """A route that holds each request a moment, and notes when it came and how many were there then."""

    def __init__(self, seconds=0.1):
        self.sizes, self.times = [], []
        self._seconds, self._present, self._lock = seconds, 0, threading.Lock()

    def __call__(self, exchange):
        with self._lock:
            self._present += 1
            self.sizes.append(self._present)
            self.times.append(time.monotonic())
        time.sleep(self._seconds)
        with self._lock:
            self._present -= 1
        exchange.reply(page(exchange.path))
