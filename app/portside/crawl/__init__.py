"""The work behind `crawl`: a polite, best-first crawl of one site."""
