"""Searches that a page's scripts send: what each control writes into the request, and where."""
