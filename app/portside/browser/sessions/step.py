"""One thing that a person could do on a page."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_TEXT_CHARS = 100_000

Action = Literal[
    "click",
    "double_click",
    "right_click",
    "drag",
    "type",
    "select",
    "upload",
    "press",
    "hover",
    "scroll",
    "back",
    "wait",
    "dialog",
    "login",
    "close",
]

_NEEDS_ON = ("click", "double_click", "right_click", "drag", "select", "hover")
_NEEDS_TEXT = {
    "type": "what to type",
    "select": "the option",
    "press": 'a key, such as "Enter"',
    "drag": "where to drop it",
    "upload": "a file's name",
}


class Step(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)

    do: Action = Field(description="The action")
    on: str | None = Field(
        None, max_length=1000, description='A control\'s number or label, "quoted" text, or @x,y of a screenshot'
    )
    text: str | None = Field(
        None,
        max_length=MAX_TEXT_CHARS,
        description="To type or wait for, option, key, drop target, file, up|down|top|bottom, accept|dismiss, login",
    )
    find: str | None = Field(None, max_length=MAX_TEXT_CHARS, description="For type: the only text to replace")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.do in _NEEDS_ON and not (self.on or "").strip():
            raise ValueError(f'{self.do} needs "on": a control\'s number or label')
        if self.do in _NEEDS_TEXT and (self.text is None or (self.do not in ("type", "select") and not self.text)):
            raise ValueError(f'{self.do} needs "text": {_NEEDS_TEXT[self.do]}')
        if self.find and self.do != "type":
            raise ValueError('Only type takes "find"')
        return self
