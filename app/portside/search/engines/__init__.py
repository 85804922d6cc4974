"""Every engine, by its id. Workers import these modules to parse replies, so they import nothing heavy."""

from portside.search.engines.baidu import Baidu
from portside.search.engines.base import Engine
from portside.search.engines.bing import Bing
from portside.search.engines.brave import Brave
from portside.search.engines.crw import Crw
from portside.search.engines.duckduckgo import DuckDuckGo
from portside.search.engines.github import GitHub
from portside.search.engines.searxng import Searxng
from portside.search.engines.wikipedia import Wikipedia

ENGINES: dict[str, Engine] = {
    engine.id: engine for engine in (Bing(), DuckDuckGo(), Baidu(), Searxng(), Brave(), GitHub(), Wikipedia(), Crw())
}
