"""What a crawl keeps in its SQLite state."""
