"""The tables of a page: where they are, and which text is in which cell."""
