"""A site's pages, links and addresses, as both the scout and the walk see them. No I/O."""
