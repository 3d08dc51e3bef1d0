"""What a page shows its readers."""
