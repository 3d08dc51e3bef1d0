import pytest

from harness import Scrapy, Site


@pytest.fixture
def serve():
    """`serve(pages)` starts a `Site`. Each has its own port, so is a site of its own."""
    sites = []

    def start(pages):
        sites.append(Site(pages))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture
def scrapy(tmp_path):
    """`scrapy.run("records", url)` and `scrapy.crawl(source)` run real processes in `tmp_path`."""
    runner = Scrapy(tmp_path)
    yield runner
    runner.close()
