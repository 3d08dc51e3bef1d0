"""A small website about Nordic airports, to crawl on this machine: `python -m demo_site`."""
