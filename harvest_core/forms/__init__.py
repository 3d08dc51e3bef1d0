"""A page's forms as a browser reads them. No I/O."""
