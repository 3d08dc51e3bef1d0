"""Writes the folder d91f414. The code that crawls must be that commit's, never today's:

git worktree add ../released d91f414
PYTHONPATH=tests python -m released.make ../released
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from harness import RedisServer, Scrapy, Site, cluster_settings
from released import redis_keys, sites
from released.commands import COMMANDS, SITE_MODEL, STORED, run, start

# A worker's name in Redis has that of its machine.
ANONYMOUS = "import socket; socket.gethostname = lambda: 'worker.test'"
ONE_AT_A_TIME = ["-s", "CONCURRENT_REQUESTS=1"]
MIDWAY = {
    "list": ["-s", "CLOSESPIDER_ITEMCOUNT=9"],
    "list-details": ["-s", "CLOSESPIDER_PAGECOUNT=14"],
    "form": ["--max-requests", 14],
    "form-unlinked": ["--max-requests", 14],
    "form-details": ["--max-requests", 30],
    "forms": ["--max-requests", 30],
    "relations": ["-s", "CLOSESPIDER_PAGECOUNT=24"],
}


def save(name, entries):
    lines = (json.dumps(entry) + "\n" for entry in entries)
    (STORED / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")


def keep(scrapy, name):
    shutil.copy(scrapy.directory / name, STORED)


def note(scrapy, name, done):
    """What a run that was stopped had emitted, and asked for."""
    save(f"{name}.rows", done.items)
    save(f"{name}.asked", scrapy.proxy.targets)


def files(scrapy):
    run(scrapy, "relations", "--save-patterns", "patterns.json", *ONE_AT_A_TIME)
    keep(scrapy, "patterns.json")

    run(scrapy, "lists", "--templates", "templates.json")
    path = scrapy.directory / "templates.json"
    # As a user would, which also tells a template that was read from one that was learnt anew.
    path.write_text(path.read_text("utf-8").replace('"name": "title"', '"name": "book"'), "utf-8")
    keep(scrapy, "templates.json")

    for name in COMMANDS:
        more = ["--templates", path.name] if name == "lists" else []
        if name in ("form", "form-coarse", "forms"):
            more = ["--coverage", STORED / f"{name}.coverage.json"]
        save(f"{name}.rows", run(scrapy, name, *more, *ONE_AT_A_TIME).items)

    scrapy.run(*SITE_MODEL.split(), *ONE_AT_A_TIME)
    keep(scrapy, "model.json")


def sqlite_states(scrapy):
    for name in ("form", "form-unlinked", "form-details", "forms", "relations"):
        state = f"{name}-midway.db"
        done = run(scrapy, name, "--state", state, *MIDWAY[name], *ONE_AT_A_TIME)
        note(scrapy, f"{name}-midway", done)
        keep(scrapy, state)

    for name in ("form", "relations"):
        state = f"{name}-finished.db"
        done = run(scrapy, name, "--state", state, *ONE_AT_A_TIME)
        keep(scrapy, state)
    one_a_site = {urlsplit(item["_url"]).hostname: item["_id"] for item in done.items}
    found = [scrapy.run("dipre", "--state", state, "--look-up", id) for id in one_a_site.values()]
    save("look-up", [json.loads(one.stdout) for one in found])


def redis_states(scrapy):
    server = RedisServer()
    settings = cluster_settings(server.url)

    def keep_keys(name, done):
        note(scrapy, name, done)
        save(f"{name}.keys", redis_keys.dump(server.client))
        server.client.flushall()

    def kill_at_page_three(visit):
        if visit.fields.get("page") == "3":
            process.kill()
        return sites.answer(visit)

    try:
        for name in ("list", "list-details", "forms", "relations"):
            done = run(scrapy, name, *MIDWAY[name], *ONE_AT_A_TIME, settings=settings)
            keep_keys(f"{name}-redis", done)
        scrapy.proxy.pages = kill_at_page_three
        process = start(scrapy, "list", settings=settings)
        keep_keys("list-killed-redis", scrapy.finish(process))
    finally:
        server.stop()


def main(checkout):
    commit = subprocess.check_output(["git", "-C", checkout, "rev-parse", "HEAD"], text=True)
    if not commit.startswith(STORED.name):
        sys.exit(f"{checkout} is not at {STORED.name}.")
    STORED.mkdir(exist_ok=True)
    for write in (files, sqlite_states, redis_states):
        with TemporaryDirectory() as folder:
            scrapy = Scrapy(folder, proxy=Site(sites.answer))
            scrapy.write("sitecustomize.py", ANONYMOUS)
            path = os.pathsep.join([str(checkout), folder])
            os.environ.update(PYTHONPATH=path, TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS="")
            write(scrapy)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
