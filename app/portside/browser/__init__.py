"""A real browser behind the same guards as every other connection: its lifetime, rendering and JSON capture."""
