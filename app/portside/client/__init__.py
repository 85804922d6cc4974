"""The client for Python hosts. It speaks to the service over HTTP, and imports none of it."""
