"""A later run takes the pages that have not changed from what an earlier run has kept.

`marks` has what a site says of a page's version, `trust` when that is believed, and `pages` what is
kept. They take plain values and `Notes`. `reuse` is the Scrapy layer, behind `middleware`.
"""
