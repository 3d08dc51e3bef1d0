"""One visit to a site: its requests, their pace, its tokens, and the reading of responses."""
