"""The commands that wrote the stored files, and that the tests run again on them."""

from pathlib import Path

from released.sites import BOOKS, SEEDS

STORED = Path(__file__).parent / "d91f414"
SEEDS_CSV = "title,author\n" + "".join(",".join(BOOKS[number]) + "\n" for number in SEEDS)
BOOK_SITES = "http://list.test/ http://reviews.test/ http://stall.test/ http://archive.test/"
COMMANDS = {
    "lists": "records http://shop.test/ http://table.test/",
    "list": "records http://shop.test/",
    "list-details": "records http://shop.test/ --details",
    "form": "deepweb http://shop.test/search",
    "form-unlinked": "deepweb http://unlinked.test/search",
    "form-details": "deepweb http://shop.test/search --details",
    "form-coarse": "deepweb http://coarse.test/search",
    "forms": "deepweb http://shop.test/search http://unlinked.test/search",
    "relations": f"dipre {BOOK_SITES} --seeds seeds.csv",
    "patterns": f"dipre {BOOK_SITES} --patterns patterns.json",
}
SITE_MODEL = "sitemodel http://shop.test/ --max-types 2 -O model.json"


def start(scrapy, name, *more, output="items.jsonl", **options):
    scrapy.write("seeds.csv", SEEDS_CSV)
    scrapy.proxy.visits.clear()
    return scrapy.start(*COMMANDS[name].split(), "-O", output, *more, **options)


def run(scrapy, name, *more, **options):
    return scrapy.finish(start(scrapy, name, *more, **options))
