import compileall
import os
import shutil
from importlib.util import find_spec

import pytest

import forking
from harness import FORK_SERVERS, RedisServer, Scrapy, Site, environment

# Or a site's first cookie makes Scrapy download that list.
os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""


def pytest_configure(config):
    """Compile our packages once, since the processes that tests start write no bytecode."""
    if not hasattr(config, "workerinput"):
        for package in config.rootpath.glob("*/__init__.py"):
            compileall.compile_dir(package.parent, quiet=2)


@pytest.fixture(scope="session", autouse=True)
def fork_servers():
    FORK_SERVERS.extend(forking.Server(environment()) for _ in range(2))
    yield
    while FORK_SERVERS:
        FORK_SERVERS.pop().close()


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


@pytest.fixture
def workers(tmp_path):
    """`workers()` is one more runner like `scrapy`, in a directory of its own."""
    runners = []

    def add():
        runners.append(Scrapy(tmp_path / f"worker-{len(runners)}"))
        return runners[-1]

    yield add
    for runner in runners:
        runner.close()


@pytest.fixture
def redis_server():
    if not (shutil.which("redis-server") and find_spec("scrapy_redis")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs redis-server, scrapy-redis")
    server = RedisServer()
    yield server
    server.stop()


@pytest.fixture
def redis_url(redis_server):
    return redis_server.url
