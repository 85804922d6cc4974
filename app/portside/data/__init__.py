"""JSON as data: the sources behind a page, their structure, and rows picked from them. Run it in workers."""
