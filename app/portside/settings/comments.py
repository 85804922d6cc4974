"""Puts back the comments that an edit of a TOML text took with it."""

import re
from collections import Counter, defaultdict
from difflib import SequenceMatcher
from typing import NamedTuple

# A # within a string starts no comment.
_STRING_OR_COMMENT = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|([ \t]*#[^\n]*)''', re.DOTALL
)


class _Line(NamedTuple):
    code: str
    # With the spaces before it.
    comment: str

    @property
    def gist(self) -> str:
        """What makes it the same line, though a list was laid out anew."""
        return self.code.strip().rstrip(",").replace("'", '"') or self.comment.strip()


def with_comments_of(old: str, new: str) -> str:
    """A comment stays with its line, even one that has moved. That of a line that is gone stands in its place."""
    before, after = _lines(old), _lines(new)
    lost = Counter(line.comment.strip() for line in before) - Counter(line.comment.strip() for line in after)
    matcher = SequenceMatcher(None, [line.gist for line in before], [line.gist for line in after], autojunk=False)
    changes = matcher.get_opcodes()
    moved = {after[at].gist: at for kind, _, _, start, stop in changes if kind != "equal" for at in range(start, stop)}
    above: defaultdict[int, str] = defaultdict(str)
    for kind, first, last, start, stop in changes:
        for place, line in enumerate(before[first:last], start):
            twin = place if kind == "equal" else moved.get(line.gist)
            if not line.comment or lost[line.comment.strip()] < 1 or (twin is not None and after[twin].comment):
                continue
            lost[line.comment.strip()] -= 1
            if twin is None:
                indent = re.findall(r"[ \t]*", line.code + line.comment)[0]
                above[min(start if place == start else stop, len(after) - 1)] += f"{indent}{line.comment.strip()}\n"
            else:
                after[twin] = after[twin]._replace(comment=line.comment)
    return "\n".join(above[at] + line.code + line.comment for at, line in enumerate(after))


def _lines(text: str) -> list[_Line]:
    comments = {found.end(): found[1] for found in _STRING_OR_COMMENT.finditer(text) if found[1]}
    lines, end = [], -1
    for line in text.split("\n"):
        comment = comments.get(end := end + 1 + len(line), "")
        lines.append(_Line(line.removesuffix(comment), comment))
    return lines
