"""A site as a folder of Markdown files. Only the command line uses this."""
