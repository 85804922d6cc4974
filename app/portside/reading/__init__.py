"""Ways to read a text: slices, outlines, passages and JSON fields, and the cache that holds it."""
