"""A text with its structure. Only this package reads or writes Markdown's syntax."""
