"""One file a tool, and the one way that every edge calls them."""
