"""Pagers that are no plain links: buttons, forms, postbacks and frames."""
