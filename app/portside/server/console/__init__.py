"""The console: a static page, and the internal API behind it."""
