"""The classes that a page uses. Testing every element for a class is slow, and most that we ask for are absent."""

import re
from functools import cache
from typing import cast

from turbohtml import Element

_NOTHING = ":not(*)"
_IDLE_ALTERNATIVE = re.compile(r", ?(?::not\(\*\) ?)+(?=[,)]|$)")
_CLASS_TEST = re.compile(r"(\.[\w-]+|\[class[*$]=[\w-]+\])")


@cache
def _split(selector: str) -> list[str]:
    return _CLASS_TEST.split(selector)


class Classes:
    def __init__(self, body: Element) -> None:
        self._text = " ".join(set(cast(list[str], body.xpath("//@class"))))
        self.selectors = {f".{name}" for name in set(self._text.split())}

    def narrowed(self, selector: str) -> str:
        """One of our own selectors, without the tests that no element can pass."""
        parts = _split(selector).copy()
        parts[1::2] = [test if self._may_pass(test) else _NOTHING for test in parts[1::2]]
        return _IDLE_ALTERNATIVE.sub("", "".join(parts))

    def _may_pass(self, test: str) -> bool:
        return test in self.selectors if test[0] == "." else test[len("[class*=") : -1] in self._text
