"""A stand-in for Scrapy Cloud's Collections API, after its HTTP reference and its client's docs."""

import json
import re
from base64 import b64encode

from harness import Reply

PROJECT = "123"
API_KEY = "0f1e2d3c4b5a69788796a5b4c3d2e1f0"
JOB_KEY, JOB_TOKEN = f"{PROJECT}/1/1", "the.jobs.token"
MAX_RECORD_BYTES = 2**20

LOGINS = [b64encode(x.encode()).decode() for x in (f"{API_KEY}:", f"{JOB_KEY}:{JOB_TOKEN}")]
SECRETS = [API_KEY, JOB_TOKEN, f"{JOB_KEY}:{JOB_TOKEN}".encode().hex(), *LOGINS]


class Collections:
    """The pages of a `Site`. `interfere(visit)` may act before a request, or answer it."""

    def __init__(self, serve):
        self.records = {}
        self.interfere = lambda visit: None
        self.site = serve(self)

    @property
    def endpoints(self):
        """The variables that keep the client away from each of its default hosts."""
        return dict.fromkeys(["SHUB_STORAGE", "SHUB_JOBQ", "SHUB_APIURL"], self.site.url())

    def __call__(self, visit):
        if reply := self.interfere(visit):
            return reply
        if visit.headers.get("Authorization", "").removeprefix("Basic ") not in LOGINS:
            return Reply("Authentication failed", 401)
        if not (found := re.fullmatch(r"/collections/(\d+)/s/(\w+)(?:/([^/]+))?", visit.path)):
            return None
        project, name, key = found.groups()
        if project != PROJECT:
            return Reply("No access to this project", 403)
        if visit.method == "GET":
            record = self.records.get((name, key))
            return None if record is None else Reply(json.dumps(record) + "\n")
        for line in visit.body.splitlines():
            if len(line) > MAX_RECORD_BYTES:
                return Reply("Value too large", 413)
            value = json.loads(line)
            if key == "deleted":
                self.records.pop((name, value), None)
            else:
                self.records[name, value.pop("_key")] = value
        return Reply()
