"""From records in data to named columns."""
