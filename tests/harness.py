"""A site on loopback, and real `scrapy` processes to crawl it. See the fixtures in conftest.py."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import textwrap
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import scrapy

TIMEOUT = 240  # only a hang may reach it, however busy the machine
# The status of `scrapy runspider` when the crawl cannot start. Our own commands always give 1.
FAILED_START = 0 if scrapy.version_info[:2] == (2, 14) else 1
UNTHROTTLED = ["-s", "DOWNLOAD_DELAY=0", "-s", "AUTOTHROTTLE_ENABLED=False"]
NO_PORTS = ["-s", "TELNETCONSOLE_ENABLED=False", "-s", "REMOTE_CONTROL_ENABLED=False"]

# The `forking.Server`s, which take turns: forks of one share its seed for the hashes of strings.
FORK_SERVERS = deque()

# Leaves the stats of a crawl where the test can read them.
STATS_WRITER = """
import json, pathlib
from scrapy.statscollectors import MemoryStatsCollector

class Stats(MemoryStatsCollector):
    def close_spider(self, spider=None, reason=None):
        pathlib.Path("stats.json").write_text(json.dumps(self.get_stats(), default=str))
"""


@dataclass(frozen=True)
class Visit:
    """One request that a site got. `target` is the path with its query."""

    method: str
    target: str
    headers: dict
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def fields(self):
        """The query's fields, or a URL-encoded POST's."""
        encoded = self.body.decode() if self.method == "POST" else urlsplit(self.target).query
        return dict(parse_qsl(encoded, keep_blank_values=True))


@dataclass(frozen=True)
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


def redirect(url):
    return Reply(status=302, headers={"Location": url})


class Site:
    """Serves `pages`: a dict by target or path, or one function for all.

    A page is HTML, a `Reply`, None for 404, or a function from a `Visit` to one of these.
    """

    def __init__(self, pages):
        self.pages = pages
        self.visits = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.site = self
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def url(self, target="/"):
        return f"http://127.0.0.1:{self._server.server_port}{target}"

    @property
    def targets(self):
        """What was asked for, in order, apart from robots.txt."""
        return [visit.target for visit in self.visits if visit.path != "/robots.txt"]

    def answer(self, visit):
        self.visits.append(visit)
        page = self.pages
        if isinstance(page, dict):
            page = page.get(visit.target, page.get(visit.path))
        if callable(page):
            page = page(visit)
        if page is None:
            return Reply("Not found", 404)
        return page if isinstance(page, Reply) else Reply(page)

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.site.answer(Visit(self.command, self.path, dict(self.headers), sent))
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        headers = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body)}
        headers["Connection"] = "close"  # or a client may reuse it, and have to retry
        for name, value in {**headers, **reply.headers}.items():
            self.send_header(name, value)
        with suppress(ConnectionError):  # a crawl may give up on a page
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *args):
        pass


@dataclass(frozen=True)
class Run:
    """A finished process. `items` are those in items.jsonl, if it wrote that."""

    status: int
    stdout: str
    stderr: str
    items: list
    stats: dict


class Scrapy:
    """Runs `scrapy` in a directory, whose modules it can import. `settings` are passed by -s.

    With `proxy` set to a `Site`, that site answers for every host, so a test can make one up.
    """

    def __init__(self, directory, proxy=None):
        self.proxy = proxy
        self.directory = Path(directory)
        self.processes = []
        self.write("stats_writer.py", STATS_WRITER)

    def write(self, name, text):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def run(self, *args, **options):
        """Run a command to its end. Takes the options of `start`."""
        return self.finish(self.start(*args, **options))

    def crawl(self, source, *args, settings=None):
        """Run the spider in `source` (saved as the module `spider`), with -O items.jsonl."""
        return self.finish(self.start_crawl(source, *args, settings=settings))

    def start_crawl(self, source, *args, settings=None):
        self.write("spider.py", source)
        output = [] if "-o" in args else ["-O", "items.jsonl"]
        return self.start("runspider", "spider.py", *output, *NO_PORTS, *args, settings=settings)

    def start(self, command, *args, settings=None, throttled=False, fresh=False):
        """Start a command, for a test that sends it a signal before `finish`.

        It is forked with the libraries loaded, unless `fresh` or the test has changed the
        environment, which a library may read as it loads.
        """
        words = [command, *([] if throttled else UNTHROTTLED), *map(str, args)]
        for name, value in {"STATS_CLASS": "stats_writer.Stats", **(settings or {})}.items():
            text = json.dumps(value) if isinstance(value, dict | list) else value
            words += ["-s", f"{name}={text}"]
        (self.directory / "stats.json").unlink(missing_ok=True)
        logs = self._log("stdout"), self._log("stderr")
        proxied = {"http_proxy": self.proxy.url(""), "no_proxy": ""} if self.proxy else {}
        FORK_SERVERS.rotate()
        with logs[0].open("w") as stdout, logs[1].open("w") as stderr:
            if fresh or not FORK_SERVERS or FORK_SERVERS[0].environment != environment():
                process = subprocess.Popen(
                    [sys.executable, "-m", "scrapy", *words],
                    cwd=self.directory,
                    env=environment() | proxied,
                    stdout=stdout,
                    stderr=stderr,
                )
            else:
                process = FORK_SERVERS[0].start(words, proxied, self.directory, *logs)
        self.processes.append(process)
        return process

    def finish(self, process):
        status = process.wait(TIMEOUT)
        number = self.processes.index(process)
        items, stats = self.directory / "items.jsonl", self.directory / "stats.json"
        return Run(
            status,
            self._log("stdout", number).read_text(encoding="utf-8"),
            self.stderr_of(process),
            read_jsonl(items) if items.exists() and status >= 0 else [],
            json.loads(stats.read_text()) if stats.exists() else {},
        )

    def stderr_of(self, process):
        """So far, if it still runs."""
        return self._log("stderr", self.processes.index(process)).read_text(encoding="utf-8")

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def _log(self, stream, number=None):
        return self.directory / f"{stream}-{len(self.processes) if number is None else number}.log"


class RedisServer:
    """A redis-server that keeps nothing, on a socket of its own."""

    def __init__(self, *options):
        import redis

        # A socket's path must be short, which pytest's directories are not.
        self._directory = tempfile.TemporaryDirectory()
        self.socket = Path(self._directory.name, "redis.sock")
        self.url = f"unix://{self.socket}"
        self._process = subprocess.Popen(
            ["redis-server", "--port", "0", "--unixsocket", self.socket, "--save", "", *options],
            cwd=self._directory.name,
            stdout=subprocess.DEVNULL,
        )
        wait_until(self._listens)
        self.client = redis.Redis.from_url(self.url)

    def _listens(self):
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.socket)) == 0

    def stop(self):
        self.client.close()
        self._process.kill()
        self._process.wait()
        self._directory.cleanup()


def environment():
    """A run's. It writes no bytecode, since a test may rewrite its spider within the second."""
    variables = {**os.environ, "no_proxy": "*", "PYTHONDONTWRITEBYTECODE": "1"}
    variables.pop("PYTEST_CURRENT_TEST", None)
    return variables


def cluster_settings(url):
    """The usual scrapy-redis settings, and a short wait for a dead worker."""
    return {
        "SCHEDULER": "scrapy_redis.scheduler.Scheduler",
        "DUPEFILTER_CLASS": "scrapy_redis.dupefilter.RFPDupeFilter",
        "SCHEDULER_PERSIST": True,
        "REDIS_URL": url,
        "HARVEST_WORKER_TIMEOUT": 2,
    }


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
