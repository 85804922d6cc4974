"""The work behind `crawl`: many pages of one site, found in a good order and fetched with good manners."""
