"""One file for each engine, named after its id. Each declares an `ENGINE`.

Workers import these modules to parse replies, so they import nothing heavy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from portside.search.engine import Engine
from portside.settings.names import ENGINE_IDS

if TYPE_CHECKING:
    from portside.settings import Settings

ENGINES: dict[str, Engine] = {name: import_module(f"{__name__}.{name}").ENGINE for name in ENGINE_IDS}


def usable(settings: "Settings") -> list[str]:
    """The engines that have what they need, such as a key or an endpoint."""
    return [name for name, engine in ENGINES.items() if engine.can_work(settings)]
