"""Entries, errors and the Document: what the service and its client both know."""
