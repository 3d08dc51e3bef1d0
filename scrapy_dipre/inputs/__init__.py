"""What the user gives: seeds, saved patterns, expressions and search addresses."""
