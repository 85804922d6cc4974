"""One file for each engine, named after its id. Each holds one subclass of `Engine`.

Workers import these modules to parse replies, so they import nothing heavy.
"""

from importlib import import_module
from inspect import getmembers, isclass
from typing import TYPE_CHECKING

from portside.search.engine import Engine
from portside.settings.names import ENGINE_IDS

if TYPE_CHECKING:
    from portside.settings import Settings


def _load(name: str) -> Engine:
    module = import_module(f"{__name__}.{name}")
    own = (kind for _, kind in getmembers(module, isclass) if kind.__module__ == module.__name__)
    return next(kind() for kind in own if issubclass(kind, Engine))


ENGINES = {name: _load(name) for name in ENGINE_IDS}


def usable(settings: "Settings") -> list[str]:
    """The engines that have what they need, such as a key or an endpoint."""
    return [name for name, engine in ENGINES.items() if engine.can_work(settings)]
