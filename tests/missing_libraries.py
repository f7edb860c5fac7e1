"""A pytest plugin: on Python 3.15, skip the tests that need a library without a build for it.

A test is skipped if it requests a fixture that needs such a library, or if it fails on importing
one or on hgdata's error for one. On Python 3.14 and in CI the plugin is inactive, so a missing
library is a failure there.
"""

import os
import re
import sys
from collections.abc import Generator
from importlib.util import find_spec

import pytest

from hgdata.errors import PYTHON_314_ONLY_MODULES

IS_ACTIVE = sys.version_info >= (3, 15) and not os.environ.get("CI")
MODULE_BY_FIXTURE = {
    "mediapipe_wheel": "ai_edge_litert",
    "mongod": "fiftyone",
    "patch_detector": "onnxruntime",
}
MODULE_BY_DEPENDENCY = {"bson": "fiftyone", "pymongo": "fiftyone"}
MISSING_MODULE_ERROR = re.compile(r"No module named \\?'(\w+)|needs (\w+), which is not available")


def get_skip_reason(module: str | None) -> str | None:
    """Return the reason to skip a test that needs `module`, or None if the test must run."""
    if IS_ACTIVE and module in PYTHON_314_ONLY_MODULES and not find_spec(module):
        return f"{module} is not available for this Python version; use Python 3.14"
    return None


def convert_failure_to_skip[Report: (pytest.TestReport, pytest.CollectReport)](
    report: Report, path: str
) -> Report:
    """Mark `report` as skipped if its failure names a missing library."""
    match = report.failed and MISSING_MODULE_ERROR.search(report.longreprtext + report.capstderr)
    module = (match[1] or match[2]) if match else ""
    if reason := get_skip_reason(MODULE_BY_DEPENDENCY.get(module, module)):
        report.outcome, report.longrepr = "skipped", (path, 1, f"Skipped: {reason}")
    return report


def pytest_collection_modifyitems(items: list[pytest.Function]) -> None:
    for item in items:
        for fixture in item.fixturenames:
            if reason := get_skip_reason(MODULE_BY_FIXTURE.get(fixture)):
                item.add_marker(pytest.mark.skip(reason=reason))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    return convert_failure_to_skip((yield), str(collector.path))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    return convert_failure_to_skip((yield), str(item.path))
