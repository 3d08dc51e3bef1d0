"""The types of page that a site has, and the order in which to crawl them."""
