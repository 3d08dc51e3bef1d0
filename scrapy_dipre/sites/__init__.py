"""The structure of a site: its page types, and records that span several pages."""
