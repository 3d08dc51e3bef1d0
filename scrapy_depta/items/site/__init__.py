"""Comparing a site's pages of one kind, to read them all in the same way."""
