"""What a value looks like, what it says, and the parts of it."""
