"""How much sooner two workers finish a site than one, for `scrapy harvest` and for relations.

The site is that of `whole_site.py`, with slow answers. One worker crawls it without Redis, and then
two share it. All keep their command's own delays and concurrency. Each time runs from the start of
the first process to the end of the last. Needs redis-server.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from redis import Redis, RedisError
from whole_site import price, serve, title

MAX_RATIO = 0.6
FIELDS = ("title", "price", "sku")
COMMANDS = {
    "harvest": ["harvest", "--fields", ",".join(FIELDS)],
    "relations": ["dipre", "--seeds", "seeds.json"],
}


def lamp(n):
    return title(n), price(n), f"L-{n:06}"


@contextmanager
def redis_settings(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not answers(port):
                time.sleep(0.05)
            yield [
                "SCHEDULER=scrapy_redis.scheduler.Scheduler",
                "DUPEFILTER_CLASS=scrapy_redis.dupefilter.RFPDupeFilter",
                "SCHEDULER_PERSIST=True",
                f"REDIS_URL=redis://127.0.0.1:{port}",
            ]
        finally:
            server.terminate()


def answers(port):
    with suppress(RedisError), Redis("127.0.0.1", port) as client:
        return client.ping()
    return False


def crawl(job, site, folder, workers, settings=()):
    """Returns the seconds, the requests, and the rows of all feeds. A crawl that fails raises."""
    command = [sys.executable, "-m", "scrapy", *COMMANDS[job]]
    command += [f"http://127.0.0.1:{site.server_port}/", *(f"--set={one}" for one in settings)]
    feeds = [Path(folder, f"{n}-of-{workers}.jsonl") for n in range(workers)]
    env = os.environ | {"TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": ""}
    site.requests, start = 0, time.monotonic()
    processes = [subprocess.Popen([*command, "-O", feed], cwd=folder, env=env) for feed in feeds]
    if any(statuses := [process.wait() for process in processes]):
        sys.exit(f"{job}: the workers exited with {statuses}")
    seconds = time.monotonic() - start
    rows = [json.loads(line) for feed in feeds for line in feed.read_bytes().splitlines()]
    return seconds, site.requests, sorted((*map(row.get, FIELDS), row["_id"]) for row in rows)


def compare(job, site):
    with tempfile.TemporaryDirectory() as folder, redis_settings(folder) as settings:
        seeds = [dict(zip(FIELDS, lamp(n), strict=True)) for n in (1, 12, 23, 34, 45)]
        Path(folder, "seeds.json").write_text(json.dumps(seeds))
        runs = crawl(job, site, folder, 1), crawl(job, site, folder, 2, settings)
    seconds, requests, (alone, shared) = zip(*runs, strict=True)
    return {
        "job": job,
        "seconds": [round(one, 1) for one in seconds],
        "ratio": round(seconds[1] / seconds[0], 3),
        "requests": requests,
        "is_whole": [row[:-1] for row in alone] == sorted(map(lamp, range(site.size))),
        "same_rows": shared == alone,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--job", choices=COMMANDS, help="only this one")
    parser.add_argument("--records", type=int, default=500)
    parser.add_argument("--delay", type=float, default=0.5, help="seconds for each answer")
    args = parser.parse_args()
    site, is_met = serve(args.records, args.delay), True
    for job in [args.job] if args.job else COMMANDS:
        print(json.dumps(figures := compare(job, site)), flush=True)
        is_met &= figures["is_whole"] and figures["same_rows"] and figures["ratio"] <= MAX_RATIO
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
