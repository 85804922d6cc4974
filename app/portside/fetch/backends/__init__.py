"""One file for each way to get a page, named as `backend` names it. Each declares a `BACKEND`."""

from importlib import import_module

from portside.fetch.backend import Backend
from portside.settings.names import BACKEND_NAMES

BACKENDS: dict[str, Backend] = {name: import_module(f"{__name__}.{name}").BACKEND for name in BACKEND_NAMES}
