"""Records, whatever their source: their identity, stated totals, and the verdict on them."""
