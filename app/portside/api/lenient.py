"""Other services' JSON, where any field may be missing, null or of another type."""

import json
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator, model_validator


def well_formed(text: str) -> str:
    """JSON and JavaScript can spell half of a surrogate pair, which UTF-8 cannot. It becomes "?"."""
    return text.encode(errors="replace").decode()


class LenientModel(BaseModel):
    """A field that is absent or does not fit has its default, so every field needs one."""

    model_config = ConfigDict(strict=True, defer_build=True)

    @classmethod
    def parse(cls, text: str | bytes) -> Self | None:
        """None if it is not a JSON object."""
        try:
            value = json.loads(text, strict=False)
        except (ValueError, RecursionError):
            return None
        return cls.model_validate(value) if isinstance(value, dict) else None

    @model_validator(mode="before")
    @classmethod
    def _default_to_empty(cls, value: object) -> object:
        return value if isinstance(value, dict) else {}

    @field_validator("*", mode="wrap")
    @classmethod
    def _or_default(cls, value: object, handler: Any, info: ValidationInfo) -> Any:
        try:
            return handler(well_formed(value) if isinstance(value, str) else value)
        except ValidationError:
            return cls.model_fields[str(info.field_name)].get_default(call_default_factory=True)
