"""Plain links to a list's next page, and what a page shows of the rest."""
