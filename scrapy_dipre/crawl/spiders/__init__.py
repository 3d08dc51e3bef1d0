"""The spiders of the two commands."""
