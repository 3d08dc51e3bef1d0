"""One crawl on several machines, through Redis. Nothing here imports redis until it is used."""

from scrapy_depta.support.cluster.connection import ClusterError, work_alone
from scrapy_depta.support.cluster.outbox import Outbox
from scrapy_depta.support.cluster.worker import Cluster

__all__ = ["Cluster", "ClusterError", "Outbox", "work_alone"]
