import ast
import re
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parent.parent
PACKAGES = {"harvest_core", "scrapy_depta", "scrapy_dipre", "scrapy_deepweb", "scrapy_harvest"}
FOR_TYPE_CHECKERS = {"typing_extensions"}

LOAD_COMMANDS = """
import sys
from importlib.metadata import entry_points
for entry in entry_points(group="scrapy.commands"):
    entry.load()
print(*sys.modules)
"""
HEAVY = {
    "rich",
    "scrapy_harvest.site",
    "harvest_core.page",
    "scrapy_dipre.patterns",
    "scrapy_deepweb.planning",
}


def test_every_scrapy_invocation_loads_the_commands_and_none_of_the_algorithms():
    loaded = set(subprocess.check_output([sys.executable, "-c", LOAD_COMMANDS], text=True).split())
    assert {
        "scrapy_harvest.commands.harvest",
        "scrapy_depta.commands.records",
        "scrapy_dipre.commands.dipre",
        "scrapy_deepweb.commands.deepweb",
    } <= loaded
    assert not HEAVY & loaded


def imported_modules():
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_the_dependencies_are_what_the_source_imports():
    project = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    listed = re.search(r"^dependencies = \[(.*?)^\]", project, re.DOTALL | re.MULTILINE)[1]
    foreign = set(imported_modules()) - sys.stdlib_module_names - PACKAGES - FOR_TYPE_CHECKERS
    distributions = packages_distributions()
    # Python 3.10 knows the modules of only some distributions.
    imported = {distributions.get(name, [name.replace("_", "-")])[0].lower() for name in foreign}
    extras = re.findall(r"^(?:typed|render|redis|cloud) = \[(.*)\]", project, re.MULTILINE)
    required, optional = (set(re.findall(r'"([\w-]+)', text)) for text in (listed, "".join(extras)))
    assert required <= imported <= required | optional
