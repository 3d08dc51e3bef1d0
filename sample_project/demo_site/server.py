"""Serves the demo site on loopback."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

from demo_site import browse, directory, guides, scripted, search


def render(path, query):
    """Return a page's HTML or the API's data, or None if there is no such page."""
    match path.strip("/").split("/"):
        case [""] | ["directory"]:
            return directory.cards(int(query.get("page", 1)))
        case ["airport", icao]:
            return directory.details(icao)
        case ["guides"]:
            return guides.index()
        case ["guides", name]:
            return guides.guide(name)
        case ["search"]:
            return search.search(query)
        case ["api"]:
            return scripted.api(query)
        case ["api", "airports"]:
            return scripted.airports(int(query.get("offset", 0)))
        case ["browse"]:
            return browse.browse(query)
        case ["live"]:
            return scripted.live()
    return None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        try:
            content = render(url.path, dict(parse_qsl(url.query, keep_blank_values=True)))
        except ValueError:
            self.send_error(400, "Not a number")
            return
        if content is None:
            self.send_error(404)
            return
        is_html = isinstance(content, str)
        body = (content if is_html else json.dumps(content)).encode()
        self.send_response(200)
        self.send_header(
            "Content-Type", "text/html; charset=utf-8" if is_html else "application/json"
        )
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


class Server(ThreadingHTTPServer):
    # The default of 5 makes a crawl's concurrent connections wait a second to retry.
    request_queue_size = 64


@contextmanager
def serving(port=0):
    """Serve in the background, on a free port by default, and give the site's URL."""
    with Server(("127.0.0.1", port), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
