"""One crawl on several machines, through Redis. Nothing here imports redis until it is used."""

from harvest_core.cluster.worker import Cluster, team_of

__all__ = ["Cluster", "team_of"]
