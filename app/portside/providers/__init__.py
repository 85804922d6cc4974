"""Outside services that fetch a page, or search, for us. Each has a module that asks and one that reads its replies."""
