"""The console's routes."""

from starlette.routing import BaseRoute

from portside.tools.runtime import Runtime


def console_routes(runtime: Runtime, key: str) -> list[BaseRoute]:
    return []
