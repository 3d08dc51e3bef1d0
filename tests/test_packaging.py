import subprocess
import sys

LOAD_COMMANDS = """
import sys
from importlib.metadata import entry_points
for entry in entry_points(group="scrapy.commands"):
    entry.load()
print(*sys.modules)
"""
HEAVY = {
    "ahocorasick",
    "rapidfuzz",
    "rich",
    "selectolax",
    "scrapy_depta.page",
    "scrapy_dipre.bootstrap",
    "scrapy_deepweb.planning",
}


def test_every_scrapy_invocation_loads_the_commands_and_none_of_the_algorithms():
    loaded = set(subprocess.check_output([sys.executable, "-c", LOAD_COMMANDS], text=True).split())
    assert {
        "scrapy_depta.commands.records",
        "scrapy_dipre.commands.dipre",
        "scrapy_deepweb.commands.deepweb",
    } <= loaded
    assert not HEAVY & loaded
