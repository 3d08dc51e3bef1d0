import os
import subprocess
import sys
from pathlib import Path

import pytest

from demo_site.server import serving
from harness import NO_PORTS

WARN = "import warnings; __name__ = {!r}; warnings.warn('old', DeprecationWarning)"
SPIDER = """
from scrapy_deepweb import DeepWebSpider

class Search(DeepWebSpider):
    name = "search"
    custom_settings = {
        "ADDONS": {"scrapy_depta.Addon": 1, "scrapy_dipre.Addon": 2, "scrapy_deepweb.Addon": 3},
        "DEPTA_URLS": ["/directory"],
        "DIPRE_SEEDS": [{"name": "Alta Airport", "code": "ALF"}],
        "DIPRE_STEER": True,
    }
"""


@pytest.mark.parametrize(
    ("module", "status"), [("scrapy_dipre.crawl.queue", 1), ("twisted.web", 0)]
)
def test_a_warning_from_our_code_is_an_error_in_a_child_process(module, status):
    child = subprocess.run([sys.executable, "-c", WARN.format(module)], capture_output=True)
    assert child.returncode == status


def test_a_warning_from_our_code_is_an_error_here():
    with pytest.raises(DeprecationWarning):
        exec(WARN.format("harvest_core.page"), {})


@pytest.mark.parametrize(("ci", "status"), [("true", 1), ("", 0)])
def test_ci_skips_nothing(tmp_path, ci, status):
    (tmp_path / "test_one.py").write_text("import pytest\ndef test_one(): pytest.skip('no')")
    environment = {**os.environ, "CI": ci, "PYTHONPATH": str(Path(__file__).parent)}
    command = [sys.executable, "-m", "pytest", "-p", "plugin"]
    child = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
    assert child.returncode == status


def test_scrapy_finds_nothing_deprecated_in_our_components(scrapy):
    # Scrapy raises such warnings from its own code, and may name only a class.
    scrapy.write("spider.py", SPIDER)
    with serving() as site:
        arguments = ["-L", "WARNING", "-a", f"form_url={site}/search", *NO_PORTS]
        run = scrapy.run("runspider", "spider.py", *arguments)
    assert run.stats["deepweb/verdict"] == "complete"
    assert "DeprecationWarning" not in run.stderr
