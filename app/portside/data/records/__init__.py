"""A page's repeated records, such as product cards or search results, as rows."""
