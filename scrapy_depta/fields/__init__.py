"""Finding the fields that a user names, among the values of a list or of single pages."""
