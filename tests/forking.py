"""`python -m scrapy`, forked from a process that has the libraries loaded, which is most of a run.

None of our own modules is loaded beforehand, so each run imports them as it would for a user.
"""

import atexit
import gc
import os
import re
import runpy
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from importlib import import_module, invalidate_caches
from importlib.metadata import entry_points
from multiprocessing import get_context
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

ROOT = Path(__file__).parent.parent
LIBRARIES = """
    chompjs dateparser playwright.async_api price_parser protego redis sqlite3
    rich.console rich.live rich.logging rich.progress rich.table
    scrapy.cmdline scrapy.commands.runspider scrapy.commands.shell scrapy.core.engine
    scrapy.linkextractors scrapy.pqueues scrapy.robotstxt scrapy.squeues
    twisted.internet.asyncioreactor
"""


class Server:
    """Forks runs that have `environment`. It starts when first asked."""

    def __init__(self, environment):
        self.environment = environment
        self._process = None
        self._lock = threading.Lock()  # a site's thread may signal a run

    def start(self, words, variables, directory, stdout, stderr):
        paths = map(str, (directory, stdout, stderr))
        return Forked(self, self.ask("fork", words, variables, *paths))

    def ask(self, *question):
        with self._lock:
            if not self._process:
                self._connection, theirs = Pipe()
                with theirs:
                    self._process = subprocess.Popen(
                        [sys.executable, __file__, str(theirs.fileno())],
                        env=self.environment,
                        stdin=subprocess.DEVNULL,
                        stdout=subprocess.DEVNULL,
                        pass_fds=[theirs.fileno()],
                    )
            self._connection.send(question)
            return self._connection.recv()

    def close(self):
        if self._process:
            self._connection.close()
            self._process.kill()
            self._process.wait()


class Forked:
    """What the tests use of `subprocess.Popen`."""

    def __init__(self, server, pid):
        self._server, self.pid, self.returncode = server, pid, None

    def poll(self):
        if self.returncode is None:
            self.returncode = self._server.ask("poll", self.pid)
        return self.returncode

    def wait(self, timeout=None):
        started = time.monotonic()
        while self.poll() is None:
            if timeout is not None and time.monotonic() - started > timeout:
                raise subprocess.TimeoutExpired("scrapy", timeout)
            time.sleep(0.02)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def load_libraries():
    from scrapy.settings import Settings

    paths = [Settings()["SCHEDULER"]]
    for name, value in Settings().items():
        if name.endswith("_BASE"):
            paths += [path for pair in value.items() for path in pair if "scrapy." in str(path)]
    commands = entry_points(group="scrapy.commands")
    names = LIBRARIES.split() + [path.rpartition(".")[0] for path in paths]
    for name in names + [x.module for x in commands if x.dist.name != "scrapy-harvest"]:
        with suppress(ImportError):  # an extra may be missing
            import_module(name)
    assert "twisted.internet.reactor" not in sys.modules


def compile_our_expressions():
    """That is most of the time that our modules take to load, and `re` remembers them."""
    with ProcessPoolExecutor(1, get_context("fork")) as elsewhere:
        expressions = elsewhere.submit(our_expressions).result()
    re.purge()
    for arguments in expressions:
        re.compile(*arguments)


def our_expressions():
    found, real = [], re.compile

    def noting(pattern, flags=0):
        compiled = real(pattern, flags)
        if sys._getframe(1).f_code.co_filename.startswith(tuple(map(str, packages))):
            found.append((pattern, flags))
        return compiled

    packages = [path.parent for path in ROOT.glob("*/__init__.py")]
    re.compile = noting
    for path in (path for package in packages for path in package.rglob("*.py")):
        if b"re.compile" in path.read_bytes():
            with suppress(Exception):  # for the run that imports it to report
                import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
    return found


def keep_out_of_reach():
    """A fork copies each page that it touches, as collecting or unloading the libraries would."""
    libraries = [name for name in sys.modules if name.split(".")[0] not in sys.stdlib_module_names]
    libraries.remove("__main__")
    kept = [sys.modules[name] for name in libraries]
    kept.append(kept)  # a frozen cycle is never freed
    gc.freeze()
    return libraries


def serve(connection):
    """Answers until the tests end. Returns only in a fork, with what that is to run."""
    statuses = {}
    while True:
        try:
            verb, *details = connection.recv()
        except EOFError:
            sys.exit()
        if verb == "poll":
            [pid] = details
            if statuses[pid] is None and (ended := os.waitpid(pid, os.WNOHANG))[0]:
                statuses[pid] = os.waitstatus_to_exitcode(ended[1])
            connection.send(statuses[pid])
        elif pid := os.fork():
            statuses[pid] = None
            connection.send(pid)
        else:
            connection.close()
            return details


def run(words, variables, directory, *logs):
    for number, log in enumerate(logs, 1):
        opened = os.open(log, os.O_WRONLY)
        os.dup2(opened, number)
        os.close(opened)
    os.environ.update(variables)
    os.chdir(directory)
    sys.path.insert(0, directory)
    invalidate_caches()
    sys.argv[1:] = words
    runpy.run_module("scrapy", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    del sys.path[0]  # the tests' folder
    # Registered first, so called last. The run's own modules are unloaded as in any process.
    atexit.register(lambda: [sys.modules.pop(name, None) for name in libraries])
    load_libraries()
    compile_our_expressions()
    libraries = keep_out_of_reach()
    run(*serve(Connection(int(sys.argv[1]))))
