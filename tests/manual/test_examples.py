"""Follows each page of the manual from top to bottom, in an empty folder, on the demo site."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from demo_site.server import serving
from harness import TIMEOUT, read_jsonl
from manual.blocks import PAGES, blocks_of, exchanges, name_of, shows

SITE = "http://127.0.0.1:8765"
REDIS = "redis://127.0.0.1:6379"
QUIET_AND_QUICK = """
DOWNLOAD_DELAY = 0
AUTOTHROTTLE_ENABLED = TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = False
LOG_LEVEL = "WARNING"
LOG_FORMAT = "%(levelname)s: %(message)s"
"""
# Tries the settings of a block that comes with no spider.
WANDERER = """
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

class Wanderer(CrawlSpider):
    name = "wanderer"
    start_urls = ["{site}/directory"]
    rules = [Rule(LinkExtractor())]
"""


class Reader:
    """Does what a page says."""

    def __init__(self, folder, site):
        self.folder, self.site = folder, site
        self.write("settings.py", QUIET_AND_QUICK)

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")

    def run(self, script):
        environment = {
            **os.environ,
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "PYTHONPATH": os.pathsep.join([".", os.environ["PYTHONPATH"]]),
            "PYTHONDONTWRITEBYTECODE": "1",
            "SCRAPY_SETTINGS_MODULE": "settings",
            "no_proxy": "*",
        }
        done = subprocess.run(
            ["bash", "-ec", script],
            cwd=self.folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=2 * TIMEOUT,
        )
        assert done.returncode == 0 and "ERROR" not in done.stdout, f"{script}\n{done.stdout}"
        return done.stdout

    def crawl(self, source):
        self.write("example.py", source)
        self.run("scrapy runspider example.py -O example.jsonl")
        assert read_jsonl(self.folder / "example.jsonl"), f"No items from:\n{source}"

    def follow(self, block, following):
        if block.file == "settings.py":
            self.write(block.file, QUIET_AND_QUICK + block.text)
            if not (following and is_spider(following)):
                self.crawl(WANDERER.format(site=self.site))
        elif block.file:
            self.write(block.file, block.text)
        elif is_spider(block):
            self.crawl(block.text)
        elif block.language == "python":
            self.write("example.py", block.text)
            self.run("python example.py")
        elif block.language == "pycon":
            self.write("example.txt", block.text)
            self.run("python -m doctest -o ELLIPSIS -o NORMALIZE_WHITESPACE example.txt")
        elif block.language == "sh":
            self.run(block.text)
        elif block.language == "console":
            for command, shown in exchanges(block.text):
                printed = self.run(command)
                assert shows(printed, shown), f"{command} printed:\n{printed}"


def is_spider(block):
    return block.language == "python" and re.search(r"^class \w+\(.*Spider\)", block.text, re.M)


@pytest.fixture(scope="module")
def site():
    with serving() as url:
        yield url


def with_examples(page):
    return any(blocks_of(page.read_text(encoding="utf-8")))


@pytest.mark.parametrize("page", list(filter(with_examples, PAGES)), ids=name_of)
def test_the_examples_work(page, site, tmp_path, request):
    text = page.read_text(encoding="utf-8").replace(SITE, site)
    if REDIS in text:
        text = text.replace(REDIS, request.getfixturevalue("redis_url"))
    blocks = list(blocks_of(text))
    reader = Reader(tmp_path, site)
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        if block.language == "python":
            compile(block.text, page.name, "exec")
        elif block.language == "json":
            json.loads(block.text)
        if block.is_run:
            if block.language in ("sh", "console", "python", "pycon"):
                hosts = set(re.findall(r"\w+://([^/\s\"':]+)", block.text))
                assert hosts <= {"127.0.0.1"}, "an example that runs stays on this machine"
            reader.follow(block, following)


def test_other_output_is_noticed():
    assert shows("a  b\nc\nd e f", "a b\n...\nd ... f")
    assert not shows("a\nb", "b\na")
    assert not shows("181 rows", "18 rows")
