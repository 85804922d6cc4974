"""The tools, engines and backends that a setting may name. They are listed without an import."""

from pathlib import Path
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Literal


def _modules_in(folder: str) -> tuple[str, ...]:
    return tuple(module.name for module in iter_modules([str(Path(__file__).parents[1] / folder)]))


TOOL_NAMES = _modules_in("tools")
ENGINE_IDS = _modules_in("search/engines")
BACKEND_NAMES = ("browser", "crawl4ai", "crw", "direct")

if TYPE_CHECKING:
    ToolName = str
    EngineId = str
    BackendName = str
    EscalationStep = str
else:
    ToolName = Literal[TOOL_NAMES]
    EngineId = Literal[ENGINE_IDS]
    BackendName = Literal["auto", *BACKEND_NAMES]
    EscalationStep = Literal[tuple(name for name in BACKEND_NAMES if name != "direct")]
