"""config: the settings, and the few of them that a model may change."""

import json
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from portside.api.entries import ConfigEntry
from portside.api.errors import DisabledError, InvalidRequestError, NotAllowedError
from portside.api.validation import suggest
from portside.call.arguments import Args
from portside.call.call import Call
from portside.call.shared import Shared
from portside.call.tool import ToolSpec
from portside.settings.display import masked, restart_notes
from portside.settings.layers import Tree, flatten, is_under
from portside.settings.model import EDITABLE, Settings, keys_with
from portside.settings.sources import environment_layers
from portside.settings.validation import is_setting

MAX_PATCH_CHARS = 16_384
# Not a setting: a model that lowered it could never raise it again.
_TIMEOUT_MS = 30_000
# "search" stands for a null that puts the whole section back to its defaults.
EDITABLE_KEYS = (*keys_with(EDITABLE), "search")


class ConfigArgs(Args):
    action: Literal["get", "set"] = "get"
    patch: dict[str, Any] | None = Field(None, description='For set, such as {"search": {"max_results": 5}}')

    @model_validator(mode="after")
    def _patch_goes_with_set(self) -> Self:
        if (self.action == "set") != (self.patch is not None):
            raise ValueError('Give "patch" with the action "set", and only with it')
        if len(json.dumps(self.patch, ensure_ascii=False)) > MAX_PATCH_CHARS:
            raise ValueError(f'"patch" is longer than {MAX_PATCH_CHARS:,} characters. Send less')
        return self


async def run(args: ConfigArgs, call: Call) -> ConfigEntry:
    shared = call.shared
    if args.patch is None:
        return _entry(call.settings, "The settings of this call", status_notes(shared))
    if not shared.settings_store.current().server.allow_config_edit:
        raise DisabledError(
            "Changing settings is switched off. A person can turn it on in the console, or with "
            "allow_config_edit = true under [server] in the settings file (server.allow_config_edit)."
        )
    _check_editable(args.patch)
    notes = await save(shared, args.patch)
    return _entry(shared.settings_store.current(), "Saved", notes, persisted=True)


async def save(shared: Shared, patch: Tree, version: str | None = None) -> list[str]:
    """Saves any patch. Returns warnings about saved values that do not apply yet."""
    await shared.settings_store.save(patch, version)
    shared.sign_ins.prune()
    patched = dict(flatten(patch))
    overridden = [
        f"{key} was saved, but {layer.source} in the environment overrides it."
        for layer in environment_layers(shared.settings_store.environ)
        for key, _ in flatten(layer.values)
        if is_under(key, patched)
    ]
    return overridden + status_notes(shared)


def status_notes(shared: Shared) -> list[str]:
    """Warnings for where the running service differs from its settings."""
    restart = restart_notes(shared.initial, shared.settings_store.current())
    is_down = shared.fleet and shared.fleet.nodes.has_problem
    cache = "The shared cache is not in use. See the cache check of doctor." if is_down else None
    return list(filter(None, (shared.settings_store.problem, *restart, cache)))


def _check_editable(patch: Tree) -> None:
    for key, _ in flatten(patch):
        if is_under(key, EDITABLE_KEYS):
            continue
        if not is_setting(key):
            raise InvalidRequestError(f'patch: "{key[:100]}" is unknown. {suggest(key, EDITABLE_KEYS)}')
        raise NotAllowedError(
            f"The config tool may not set {key}, so nothing was saved. It sets only timeouts, max_chars, "
            "max_redirects, user_agent, search.* and engines.<id>.options. A person can change the rest in the "
            "console or the settings file."
        )


def _entry(settings: Settings, summary: str, notes: list[str], persisted: bool | None = None) -> ConfigEntry:
    config = masked(settings)
    del config["server"]["allow_config_edit"]
    return ConfigEntry(engine="config", summary=summary, config=config, persisted=persisted, warnings=notes)


def render(entry: ConfigEntry) -> str:
    return "\n".join(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in flatten(entry.config))


TOOL = ToolSpec(
    name="config",
    description=(
        "Show the settings, or change some. Secrets show only as set or not set. Once a person has allowed it, set "
        "saves a patch of timeouts, max_chars, max_redirects, user_agent, search.* or engines.<id>.options, which "
        "applies from the next call. A null puts a setting back to its default."
    ),
    args=ConfigArgs,
    entry=ConfigEntry,
    run=run,
    render=render,
    blank=lambda args: ConfigEntry(engine="config", persisted=None if args.patch is None else False),
    default_timeout_ms=lambda args, settings: _TIMEOUT_MS,
    positional="action",
    rank=200,
    listed_in_mcp=False,
)
