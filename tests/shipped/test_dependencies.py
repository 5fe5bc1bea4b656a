"""What pyproject.toml declares is what the package imports, and what the workflow tests."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import yaml

from lab import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DRIVERS = {"clickhouse-driver", "minio", "psycopg", "pymssql", "pymysql", "redis"}


def names(requirements):
    return {re.match(r"[\w-]+", each)[0] for each in requirements}


def imported_libraries():
    modules = set()
    for path in (ROOT / "app").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module)
    return {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"wavegate"}


def test_the_libraries_that_are_imported_are_those_that_are_declared():
    distributions = packages_distributions()
    imported = {name.lower().replace("_", "-") for module in imported_libraries() for name in distributions[module]}
    assert imported == names(PROJECT["dependencies"]) | DRIVERS


def test_a_plain_install_has_no_driver_and_the_image_and_the_tests_have_all():
    assert names(PROJECT["optional-dependencies"]["drivers"]) == DRIVERS
    assert not names(PROJECT["dependencies"]) & DRIVERS
    for lock in ("runtime.txt", "dev.txt"):
        assert set(re.findall(r"^([\w-]+)==", (ROOT / "requirements" / lock).read_text(), re.MULTILINE)) >= DRIVERS


def test_the_workflow_tests_the_oldest_and_the_newest_python():
    supported = [each.rpartition(" ")[2] for each in PROJECT["classifiers"] if "Python :: 3." in each]
    workflow = yaml.safe_load((ROOT / ".github/workflows/image.yaml").read_text())
    assert workflow["jobs"]["test"]["strategy"]["matrix"]["python"] == [supported[0], supported[-1]]
