"""The work behind fetch_data: the datasets of a URL (its "sources" in a reply), and queries on their rows."""
