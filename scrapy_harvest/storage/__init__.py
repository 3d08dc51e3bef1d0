"""The book of a crawl, in the state file or in Redis."""
