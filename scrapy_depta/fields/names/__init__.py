"""What the name of a field means, and what the names on a page say of it."""
