import pytest

from released import sites


@pytest.fixture
def scrapy(scrapy, serve):
    scrapy.proxy = serve(sites.answer)
    return scrapy
