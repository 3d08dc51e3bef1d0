"""One crawl on several machines, through Redis. Nothing here imports redis until it is used."""

from harvest_core.cluster.connection import ClusterError
from harvest_core.cluster.outbox import Outbox
from harvest_core.cluster.worker import Cluster
from harvest_core.crawl.scheduling import shares_queue, work_alone

__all__ = ["Cluster", "ClusterError", "Outbox", "shares_queue", "work_alone"]
