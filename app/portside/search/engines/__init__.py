"""One file for each engine, named after its id. Each declares an `ENGINE`.

Workers import these modules to parse replies, so they import nothing heavy.
"""

from importlib import import_module

from portside.search.engine import Engine
from portside.settings.names import ENGINE_IDS

ENGINES: dict[str, Engine] = {name: import_module(f"{__name__}.{name}").ENGINE for name in ENGINE_IDS}
