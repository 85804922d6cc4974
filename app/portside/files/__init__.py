"""Naming and saving a download."""
