"""Texts by id."""
