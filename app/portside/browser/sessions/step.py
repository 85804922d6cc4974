"""One thing that a person could do on a page."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_TEXT_CHARS = 100_000

Action = Literal["click", "type", "select", "press", "hover", "scroll", "back", "wait", "dialog", "login", "close"]

_NEEDS_ON = ("click", "select", "hover")
_NEEDS_TEXT = {"type": "what to type", "select": "the option", "press": 'a key, such as "Enter"'}


class Step(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)

    do: Action = Field(description="The action")
    on: str | None = Field(None, max_length=1000, description="A control's number or label")
    text: str | None = Field(
        None,
        max_length=MAX_TEXT_CHARS,
        description="Text to type or wait for, option, key, up|down|top|bottom, accept|dismiss, or a login's name",
    )

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.do in _NEEDS_ON and not (self.on or "").strip():
            raise ValueError(f'{self.do} needs "on": a control\'s number or label')
        if self.do in _NEEDS_TEXT and (self.text is None or (self.do == "press" and not self.text)):
            raise ValueError(f'{self.do} needs "text": {_NEEDS_TEXT[self.do]}')
        return self
