"""The paging of APIs, feeds and the data in pages."""
