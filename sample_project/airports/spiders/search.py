from airports.settings import DEMO_SITE
from scrapy_deepweb import DeepWebSpider


class SearchSpider(DeepWebSpider):
    """Forms: every airport, from a search that shows at most 25."""

    name = "search"
    form_url = f"{DEMO_SITE}/search"
