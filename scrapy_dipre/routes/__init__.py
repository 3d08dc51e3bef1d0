"""Records that span linked pages."""
