"""One crawl on several machines, through Redis. Nothing here imports redis until it is used."""

from harvest_core.cluster.connection import ClusterError
from harvest_core.cluster.worker import Cluster, team_of
from harvest_core.crawl.scheduling import shares_queue, work_alone

__all__ = ["Cluster", "ClusterError", "shares_queue", "team_of", "work_alone"]
