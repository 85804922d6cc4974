"""Field paths such as `data.list[].stat.view`. An ambiguous path is resolved against the data."""

import json
import re
from collections.abc import Sequence
from enum import Enum
from functools import reduce
from typing import Any

from portside.api.lenient import well_formed
from portside.data.values import children


class Each(Enum):
    # Every element of an array, or every value of an object.
    EACH = "[]"


EACH = Each.EACH
Step = str | int | Each
Path = tuple[Step, ...]

_TOKEN = re.compile(
    r"""\[\s*(?:(?P<quoted>"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*")|'(?P<single>[^']*)'"""
    r"""|(?P<index>-?[0-9]{1,9})|(?P<each>[*:]?))\s*\]|(?P<key>\[?[^.\[]+|\[)"""
)
_ROOT = re.compile(r"^\$(?=[.\[]|$)")
_PLAIN_KEY = re.compile(r"(?!\$$|\*$)[^\s.\[\],|](?:[^.\[\],|\x00-\x1f]*[^\s.\[\],|])?")


def format_path(path: Path) -> str:
    def part(step: Step) -> str:
        if isinstance(step, str):
            return f".{step}" if _PLAIN_KEY.fullmatch(step) else f"[{json.dumps(step, ensure_ascii=False)}]"
        return "[]" if step is EACH else f"[{step}]"

    return well_formed("".join(map(part, path)).removeprefix(".")) or "$"


def resolve(field: str, root: Any) -> Path | None:
    """The steps that the field means here, or None if it leads to nothing."""
    field = field.strip()
    # "$" is the root, unless only a key of that name makes sense. A header such as "No." is one key, marks and all.
    spellings: list[Sequence[Step]] = [_tokens(_ROOT.sub("", field)), _tokens(field), [EACH, field.removeprefix("[].")]]
    return next((path for tokens in spellings if (path := _follow(tokens, [root])) is not None), None)


def select_all(node: Any, path: Path) -> list[Any]:
    return reduce(select, path, [node])


def select(nodes: list[Any], step: Step) -> list[Any]:
    """Where the step leads from each of the nodes that it applies to."""
    if isinstance(step, str):
        return [node[step] for node in nodes if isinstance(node, dict) and step in node]
    if isinstance(step, int):
        return [node[step] for node in nodes if isinstance(node, list) and -len(node) <= step < len(node)]
    return [child for node in nodes for child in children(node)]


def value_at(node: Any, path: Path) -> Any:
    """None where it is missing. An array on the way gives a list."""
    for at, step in enumerate(path):
        if step is EACH:
            return (
                [value_at(child, path[at + 1 :]) for child in children(node)] if isinstance(node, dict | list) else None
            )
        if isinstance(step, str):
            node = node.get(step) if isinstance(node, dict) else None
        else:
            (node,) = select([node], step) or [None]
    return node


def _tokens(field: str) -> list[Step]:
    tokens: list[Step] = []
    for token in _TOKEN.finditer(field):
        kind = token.lastgroup or ""
        text = token[kind]
        match kind:
            case "quoted":
                tokens.append(json.loads(text, strict=False))
            case "index":
                tokens.append(int(text))
            case _:
                tokens.append(EACH if kind == "each" else text)
    return tokens


def _follow(tokens: Sequence[Step], nodes: list[Any]) -> Path | None:
    if not tokens:
        return ()
    for step, used in _candidate_steps(tokens, nodes):
        if found := select(nodes, step):
            if (rest := _follow(tokens[used:], found)) is not None:
                return (step, *rest)
        elif step is EACH and [] in nodes:
            # An empty array has no rows, rather than the wrong fields.
            return (EACH, *tokens[used:])
    return None


def _candidate_steps(tokens: Sequence[Step], nodes: list[Any]) -> list[tuple[Step, int]]:
    """Each step that the first tokens may mean, likeliest first, with how many of them it uses."""
    first = tokens[0]
    if not isinstance(first, str):
        return [(first, 1), (str(first), 1)] if isinstance(first, int) else [(first, 1)]
    candidates: list[tuple[Step, int]] = [(first, 1)]
    dotted = first
    for used, token in enumerate(tokens[1:8], 2):
        if not isinstance(token, str):
            break
        dotted += f".{token}"
        candidates.append((dotted, used))
    keys = next((node for node in nodes if isinstance(node, dict)), {})
    candidates += [(key, 1) for key in keys if key != first and key.casefold() == first.casefold()]
    # A column under a header of two rows, such as "Autumn / Rent", also answers to a part that no other has.
    levels = {key: key.casefold().split(" / ") for key in keys if " / " in key}
    if len(named := [key for key, parts in levels.items() if first.casefold() in (*parts, " ".join(parts))]) == 1:
        candidates.append((named[0], 1))
    if first == "*":
        candidates.append((EACH, 1))
    elif re.fullmatch(r"-?[0-9]{1,9}", first):
        candidates.append((int(first), 1))
    elif any(isinstance(node, list) for node in nodes):
        # The brackets were left out.
        candidates.append((EACH, 0))
    return candidates
