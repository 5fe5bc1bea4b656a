"""A plain install has no database or S3 driver. A spec that needs one fails, and blames no server."""

import pytest

from tests.support.specs import PASSING, levels, preflight, text_check

MODULES = ("clickhouse_driver", "minio", "psycopg", "pymssql", "pymysql", "redis")
COLLECTORS = {
    "clickhouse": {"uri": "clickhouse://127.0.0.1:1"},
    "mssql": {"uri": "sqlserver://app:pw@127.0.0.1:1"},
    "mysql": {"uri": "mysql://app:pw@127.0.0.1:1"},
    "postgres": {"uri": "postgres://app:pw@127.0.0.1:1"},
    "redis": {"uri": "redis://127.0.0.1:1"},
    "s3Status": {"endpoint": "http://127.0.0.1:1", "bucketName": "backups"},
}
EVERY_KIND = [{kind: fields} for kind, fields in COLLECTORS.items()]


@pytest.fixture
def without_drivers(wavegate, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({MODULES}))\n")

    def run(*analyzers, collectors=EVERY_KIND, flags=()):
        spec = preflight(*analyzers, collectors=collectors)
        return wavegate.preflight("-", *flags, stdin=spec, PYTHONPATH=str(tmp_path))

    return run


def test_each_check_names_its_collector_and_the_extra_and_no_outcome_fires(without_drivers):
    outcomes = "[warn: {when: connected == false, message: down}, pass: {}]"
    analyzers = (f"{kind}: {{outcomes: {outcomes}}}" for kind in COLLECTORS)
    run = without_drivers(*analyzers, flags=["--format=json"]).ends(3, "pip install '.[drivers]'")
    assert run.messages("pass") == run.messages("warn") == []
    assert [each.partition(";")[0] for each in run.messages("fail")] == [
        f"could not be checked: collector {kind} failed: its driver is not installed" for kind in COLLECTORS
    ]


def test_a_search_of_its_file_fails_though_it_would_allow_none(without_drivers):
    lenient = "textAnalyze: {fileName: redis/*, regex: x, ignoreIfNoFiles: true, outcomes: [pass: {when: 'false'}]}"
    run = without_drivers(lenient, text_check("postgres/postgres.json", "isConnected")).ends(3, "[drivers]")
    assert levels(run.stdout) == "ff"


def test_a_spec_of_only_such_a_collector_fails(without_drivers):
    without_drivers(collectors=EVERY_KIND[:1]).ends(3, "Collector clickhouse", "[drivers]")


def test_a_spec_can_be_printed_and_its_other_checks_run(without_drivers):
    printed = without_drivers("postgres: {outcomes: [pass: {}]}", flags=["--dry-run"])
    assert printed.process.wait(60) == 0
    assert "postgres" in printed.stdout
    without_drivers(PASSING).ends(0)
