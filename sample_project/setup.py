"""Builds the egg for Scrapy Cloud or Scrapyd: this project, and the installed scrapy-harvest.

Copy it, unchanged, next to your own scrapy.cfg.
"""

import shutil
from configparser import ConfigParser
from importlib.util import find_spec
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

HARVEST = ("harvest_core", "scrapy_depta", "scrapy_dipre", "scrapy_deepweb", "scrapy_harvest")
# Seeds, templates and patterns, anywhere inside the project's packages.
PROJECT_DATA = [f"**/*.{suffix}" for suffix in ("csv", "tsv", "txt", "json", "jsonl", "jl")]


class BuildWithHarvest(build_py):
    def run(self):
        super().run()
        for package in HARVEST:
            if not (spec := find_spec(package)):
                raise SystemExit("Install scrapy-harvest here first: the egg carries a copy of it.")
            shutil.copytree(
                Path(spec.origin).parent,
                Path(self.build_lib, package),
                ignore=shutil.ignore_patterns("__pycache__"),
                dirs_exist_ok=True,
            )


config = ConfigParser()
config.read("scrapy.cfg", encoding="utf-8")

setup(
    name="project",
    version="1.0",
    packages=find_packages(),
    package_data={"": PROJECT_DATA},
    entry_points={"scrapy": [f"settings = {config['settings']['default']}"]},
    cmdclass={"build_py": BuildWithHarvest},
    zip_safe=True,
)
