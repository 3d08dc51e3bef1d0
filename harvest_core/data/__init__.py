"""Records that stand in data and not in markup: JSON responses, feeds, and what pages embed."""
