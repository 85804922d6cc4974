"""From a cleaned tree to Markdown, with its spans and tables."""
