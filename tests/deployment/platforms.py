"""Scrapy Cloud's job runner and Scrapyd, in an environment that has no scrapy-harvest."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import mkdtemp

import requests

from deployment.collections_service import JOB_KEY, JOB_TOKEN, SECRETS
from harness import TIMEOUT, read_jsonl, wait_until

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "sample_project"
MAX_ITEM_BYTES = 2**20
MAX_STATS_BYTES = 64 * 2**10


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=5 * TIMEOUT, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def bare_variables(directory, *imports):
    """All that a process inherits: no credentials, no proxy, and the guard on its connections."""
    return {
        "HOME": str(directory),
        "TMPDIR": str(directory),
        "HOSTS_LOG": str(directory / "hosts.log"),
        "PYTHONPATH": os.pathsep.join(map(str, [Path(__file__).parent / "guard", *imports])),
        "TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": "",
    }


def hosts_reached(directory):
    log = directory / "hosts.log"
    return set(log.read_text().split()) if log.exists() else set()


def build_egg(project, egg):
    """The `shub` command would look online for updates first, so this calls its subcommand."""
    builder = "from shub.deploy import cli; cli()"
    variables = bare_variables(project.parent, ROOT) | {"SHUB_APIKEY": "unused"}
    run(sys.executable, "-c", builder, "--build-egg", egg, cwd=project, env=variables)
    assert not hosts_reached(project.parent)


class Stack:
    """The entrypoint and the sample's requirements; Scrapyd, apart from them; the sample's egg."""

    def __init__(self, directory):
        self.directory = directory
        self.python = directory / "venv/bin/python"
        self.scrapyd = directory / "scrapyd"
        self.egg = directory / "airports.egg"

    def build(self):
        shutil.rmtree(self.directory, ignore_errors=True)
        run(sys.executable, "-m", "venv", "--without-pip", self.directory / "venv")
        install = [sys.executable, "-m", "uv", "pip", "install", "--python", self.python]
        as_here = [f"{name}=={version(name)}" for name in ("scrapy", "twisted")]
        run(*install, "scrapinghub-entrypoint-scrapy", "-r", SAMPLE / "requirements.txt", *as_here)
        run(*install, "--target", self.scrapyd, "--no-deps", "scrapyd", "setuptools<81")
        build_egg(shutil.copytree(SAMPLE, self.directory / "project"), self.egg)


@dataclass(frozen=True)
class Job:
    items: list
    stats: dict
    outcome: str | None
    log: str
    errors: list


class Cloud:
    def __init__(self, stack, service, directory):
        self.stack, self.service, self.directory = stack, service, directory

    def run(self, spider, settings=None, egg=None, package="airports", **arguments):
        """Run a job in a new directory, and check what must hold for every job."""
        home = Path(mkdtemp(dir=self.directory))
        data = {"key": JOB_KEY, "auth": JOB_TOKEN, "spider": spider, "spider_args": arguments}
        variables = bare_variables(home, egg or self.stack.egg) | self.service.endpoints
        variables |= {
            "SCRAPY_SETTINGS_MODULE": f"{package}.settings",
            "SHUB_FIFO_PATH": str(home / "messages"),
            "SHUB_JOBKEY": JOB_KEY,
            "SHUB_JOB_DATA": json.dumps(data),
            "SHUB_SETTINGS": json.dumps({"job_settings": settings or {}}),
        }
        start = self.stack.python.with_name("start-crawl")
        done = subprocess.run(start, cwd=home, env=variables, capture_output=True, timeout=TIMEOUT)
        assert hosts_reached(home) <= {"127.0.0.1"}
        written = (home / "messages").read_text()
        assert not any(x in written or x.encode() in done.stdout + done.stderr for x in SECRETS)

        sent = {kind: [] for kind in ("ITM", "STA", "LOG", "REQ", "FIN")}
        for line in written.splitlines():
            sent[line[:3]].append(json.loads(line[4:]))
        assert all(len(json.dumps(item)) <= MAX_ITEM_BYTES for item in sent["ITM"])
        assert all(len(json.dumps(stats)) <= MAX_STATS_BYTES for stats in sent["STA"])
        return Job(
            items=sent["ITM"],
            stats=sent["STA"][-1]["stats"] if sent["STA"] else {},
            outcome=sent["FIN"][-1]["outcome"] if sent["FIN"] else None,
            log="\n".join(entry["message"] for entry in sent["LOG"]),
            errors=[entry["message"] for entry in sent["LOG"] if entry["level"] >= 40],
        )


class Scrapyd:
    def __init__(self, port, directory):
        self.port, self.directory = port, directory

    def call(self, name, files=None, **fields):
        url = f"http://127.0.0.1:{self.port}/{name}.json"
        answer = requests.post(url, {"project": "airports", **fields}, files=files, timeout=TIMEOUT)
        assert answer.json()["status"] == "ok", answer.text
        return answer.json()

    def results(self, spider, job):
        """Wait for a job, and give its items and its log."""
        url = f"http://127.0.0.1:{self.port}/status.json?job={job}"
        wait_until(lambda: requests.get(url, timeout=TIMEOUT).json()["currstate"] == "finished")
        log = (self.directory / f"logs/airports/{spider}/{job}.log").read_text(encoding="utf-8")
        return read_jsonl(self.directory / f"items/airports/{spider}/{job}.jl"), log


@contextmanager
def running_scrapyd(stack, directory):
    with socket.create_server(("127.0.0.1", 0)) as probe:  # to Scrapyd, port 0 means none
        port = probe.getsockname()[1]
    (directory / "scrapyd.conf").write_text(
        f"[scrapyd]\nbind_address = 127.0.0.1\nhttp_port = {port}\npoll_interval = 0.1\n"
        f"items_dir = {directory / 'items'}\n"
    )
    log = directory / "scrapyd.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [stack.python, "-u", "-m", "scrapyd"],
            cwd=directory,
            env=bare_variables(directory, stack.scrapyd),
            stdout=output,
            stderr=output,
        )
    try:
        wait_until(lambda: f"starting on {port}" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield Scrapyd(port, directory)
    finally:
        process.terminate()
        process.wait(TIMEOUT)
