"""Site readers: what a person means by a URL, from the site's own API or export. Each is one file with a `READER`."""

from portside.sites import arxiv, discourse, github, google, hackernews, pubmed, stackexchange

# The first that matches a URL reads it. Discourse may be on any host, so it comes last.
READERS = tuple(module.READER for module in (github, stackexchange, arxiv, pubmed, google, hackernews, discourse))
