"""No warning from our code, in any process; and with CI set, no skipped test."""

import os
import runpy
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def pytest_configure():
    paths = filter(None, [str(HERE), os.environ.get("PYTHONPATH")])
    os.environ["PYTHONPATH"] = os.pathsep.join(paths)


@pytest.fixture(autouse=True)
def warnings_as_errors():
    """pytest resets the filters for each test."""
    runpy.run_path(str(HERE / "sitecustomize.py"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failed_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_skipped((yield))


def _failed_if_skipped(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI skips no test: {report.longrepr}"
    return report
