"""One crawl on several machines, through Redis. Nothing here imports redis until it is used."""

from scrapy_depta.support.cluster.connection import ClusterError
from scrapy_depta.support.cluster.outbox import Outbox
from scrapy_depta.support.cluster.worker import Cluster
from scrapy_depta.support.scheduling import shares_queue, work_alone

__all__ = ["Cluster", "ClusterError", "Outbox", "shares_queue", "work_alone"]
