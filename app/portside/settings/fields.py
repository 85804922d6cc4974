"""Field metadata, from which the example file, the console and the config tool are generated."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field
from pydantic.fields import FieldInfo


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Trait(Enum):
    # No call may override it.
    FIXED = auto()
    # A change applies after a restart. No call may override it either.
    AT_START = auto()
    # The config tool may save it. Never a guard, an endpoint or a secret, because of prompt injection.
    EDITABLE = auto()
    # Changing it can loosen a guard.
    GUARD = auto()


class SentTo(NamedTuple):
    """Marks a secret, and names the setting beside it that holds the only URL to which it may go."""

    endpoint: str


def setting(default: object, label: str, meaning: str | None = None, *traits: Trait | SentTo) -> Any:
    field: Any = Field(default, title=label, description=meaning)
    field.metadata += traits
    return field


def fields_of(section: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Each setting under its dotted key."""
    for name, field in section.model_fields.items():
        if isinstance(field.default, Section):
            yield from fields_of(type(field.default), f"{prefix}{name}.")
        else:
            yield prefix + name, field
