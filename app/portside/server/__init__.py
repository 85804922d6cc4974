"""The HTTP service: routes, the access check, the lifecycle, MCP and the console."""
