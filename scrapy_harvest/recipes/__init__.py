"""What the scout has learnt of a site, and how a crawl reads the site by it. No I/O."""
