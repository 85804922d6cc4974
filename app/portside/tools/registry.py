"""Every tool, by name."""

from portside.tools import config, crawl4ai, crw, doctor, download, fetch, fetch_data, http_request, search, sitemap
from portside.tools.tool import AnyTool

_MODULES = (fetch, http_request, search, crawl4ai, crw, fetch_data, sitemap, download, config, doctor)

TOOLS: dict[str, AnyTool] = {module.TOOL.name: module.TOOL for module in _MODULES}
