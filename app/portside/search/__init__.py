"""Web search: a chain of engines that tells blocked, empty and broken apart."""
