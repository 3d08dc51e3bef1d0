"""Finding a page's records and aligning their parts."""
