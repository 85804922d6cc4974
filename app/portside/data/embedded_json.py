"""JSON that a page carries in its own markup: data scripts, and state that a script assigns to a global."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import turbohtml

from portside.convert.html.dom import attr
from portside.data.values import DECODER

MAX_ASSIGNMENTS = 1000
# A plain variable is taken for data only if it is this long. Shorter ones are a program's own constants.
_VARIABLE_CHARS = 200

_ASSIGNMENT = re.compile(
    r"""(?:\b(?:window|self|globalThis)(?:\.|\[["'])|\b(?P<variable>var|let|const)\s+|(?<![\w$.])(?=__))"""
    r"""(?P<name>[\w$]{1,100}+(?:\.[\w$]{1,100}+){0,3}+)(?:["']\])?\s*+=\s*+(?:(?=[\[{])|(?P<parse>JSON\.parse\(\s*+)(?=["']))"""
)
# Analytics, and the globals that frameworks and bundlers keep for themselves.
_NOT_DATA = re.compile(
    r"dataLayer|_gaq|_paq|_hmt|NREUM|__next_[fsp]\b|webpack|__playwright|__SENTRY|__pw|DEVTOOLS|_MANIFEST|__core-?js"
    r"|__(?:VUE|REACT|SVELTE|VITE|INTLIFY|LOADABLE|ZONE|NG_|EMOTION|MOBX|TURBOPACK|APOLLO_CLIENT)(?!\w*(?:STATE|DATA|PROPS))",
    re.IGNORECASE,
)
_STRING = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
_TOKEN = re.compile(
    rf"(?:\s++|//[^\n]*+|/\*.*?\*/)*+(?:(?P<string>{_STRING})|(?P<key>[\w$]++)(?=\s*+:)"
    r"|(?P<word>true|false|null|undefined|NaN|-?Infinity|void 0|![01])"
    r"|(?P<number>-?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)|(?P<mark>[\[\]{},:]))",
    re.DOTALL,
)
_WORDS = {"true": "true", "!0": "true", "false": "false", "!1": "false"}
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|(.))", re.DOTALL)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_SCRIPT_WRAPPERS = (("<!--", "-->"), ("/*", "*/"), ("//", ""), ("<![CDATA[", "]]>"), ("*/", "/*"), ("", "//"))
# A login box in the frame of a page is no wall.
_PASSWORD_FIELD = (
    "input[type=password i]:not(:is(header, nav, aside, footer, [hidden], dialog:not([open]), template,"
    "[style*='display:none'], [style*='display: none'], [style*='visibility:hidden']) *)"
)


class Embedded(NamedTuple):
    # Names with their texts, which may yet prove not to be JSON.
    pieces: list[tuple[str, str]]
    title: str | None
    asks_for_password: bool


def find_embedded(html: str) -> Embedded:
    tree = turbohtml.parse(html, positions=False)
    pieces, programs = [], []
    for script in tree.select("script"):
        kind = attr(script, "type").lower()
        if "json" in kind:
            name = "ld+json" if "ld+json" in kind else attr(script, "id") or "json-script"
            pieces.append((name, _uncommented(script.text)))
        elif kind in ("", "module") or "script" in kind:
            programs.append(script.text)
    pieces += _assigned("\n;".join(programs))
    title = tree.select_one("head > title")
    return Embedded(
        pieces, " ".join(title.text.split())[:300] if title else None, bool(tree.select_one(_PASSWORD_FIELD))
    )


def is_data_name(name: str) -> bool:
    return not _NOT_DATA.search(name)


def _uncommented(text: str) -> str:
    """Without the comment or CDATA marks that old templates put around a script."""
    text = text.strip()
    for opening, closing in _SCRIPT_WRAPPERS:
        text = text.removeprefix(opening).removesuffix(closing).strip()
    return text.removesuffix(";")


def _assigned(program: str) -> Iterator[tuple[str, str]]:
    read_to = 0
    for found in islice(_ASSIGNMENT.finditer(program), MAX_ASSIGNMENTS):
        if found.start() < read_to or not is_data_name(found["name"]):
            continue
        text, read_to = _argument(program, found.end()) if found["parse"] else _literal(program, found.end())
        if text and (len(text) >= _VARIABLE_CHARS or not found["variable"] or found["name"].startswith("__")):
            yield f"window.{found['name']}", text


def _argument(program: str, at: int) -> tuple[str | None, int]:
    token = _TOKEN.match(program, at)
    return (_unquoted(token["string"]), token.end()) if token and token["string"] else (None, at)


def _literal(program: str, at: int) -> tuple[str | None, int]:
    """A JavaScript object or array as JSON, or None if it holds more than plain values; and how far it was read."""
    with suppress(ValueError, RecursionError):
        end = DECODER.raw_decode(program, at)[1]
        return program[at:end], end
    parts: list[str] = []
    depth = 0
    while token := _TOKEN.match(program, at):
        kind, at = token.lastgroup or "", token.end()
        text = token[kind]
        if text in ("]", "}") and parts[-1] == ",":
            parts.pop()
        parts.append(_as_json(kind, text))
        depth += (text in ("[", "{")) - (text in ("]", "}"))
        if not depth:
            return "".join(parts), at
    return None, at


def _as_json(kind: str, text: str) -> str:
    match kind:
        case "string":
            return json.dumps(_unquoted(text), ensure_ascii=False)
        case "key":
            return f'"{text}"'
        case "word":
            return _WORDS.get(text, "null")
        case "number":
            return re.sub(r"\.(?!\d)", "", re.sub(r"(?<!\d)\.", "0.", text))
        case _:
            return text


def _unquoted(string: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1] or escape[2]
        return chr(int(code, 16)) if code else _CONTROLS.get(escape[3], escape[3])

    # Joins the halves of a surrogate pair, which are escaped one by one.
    return _ESCAPE.sub(character, string[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
