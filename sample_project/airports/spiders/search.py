from urllib.parse import urljoin

from airports.settings import DEMO_SITE
from scrapy_deepweb import DeepWebSpider


class SearchSpider(DeepWebSpider):
    """Forms: every airport, from a search that shows at most 25."""

    name = "search"

    def __init__(self, site=DEMO_SITE, **arguments):
        super().__init__(**arguments)
        self.form_url = urljoin(site, "/search")
