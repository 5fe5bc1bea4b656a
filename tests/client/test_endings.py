"""However the server behaves, the command ends with its exit code and one line."""

import json
import os
import signal

import pytest

from lab.processes import eventually, free_ports
from tests.support.scripted import failure, reply


def test_an_unreachable_server_is_exit_1(command):
    run = command("approve", "--retry-for=1", KUBERNETES_SERVICE_PORT=str(free_ports(1)[0]))
    run.ends(1, "no answer from https://127.0.0.1", "Connection refused")


def test_a_silent_server_is_exit_5(command):
    command("approve", "--timeout=1").ends(5, "timed out after 1s", "list installplans")


@pytest.mark.parametrize(("number", "exit_code"), [(signal.SIGTERM, 143), (signal.SIGINT, 130)])
def test_a_signal_interrupts_a_request(server, command, number, exit_code):
    run = command("approve", "--timeout=1h")
    eventually(lambda: server.seen, "a request")
    run.process.send_signal(number)
    run.ends(exit_code, f"stopped by {number.name}")


def test_a_cluster_without_olm_is_told_so(server, command):
    server.script += [reply(b"404 page not found", 404)]
    command("approve").ends(3, "OLM is not installed")


def test_a_bug_shows_no_traceback(server, command):
    server.script += [reply({"items": [{"no": "metadata"}]})]
    command("approve").ends(1, "unexpected KeyError at")


def test_a_spec_that_never_arrives_does_not_outlast_the_deadline(command, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    command("preflight", tmp_path / "pipe", "--timeout=0.1").ends(5, "timed out")


@pytest.mark.parametrize("result_format", ["human", "json", "yaml"])
def test_text_from_the_server_stays_text(server, command, result_format):
    server.script += [failure(400, "\x1b[2Jwiped\r\nfake line \u202e \x9b at postgres://user:hunter2@db/x")]
    run = command("approve", "--format", result_format).ends(1, r"\x1b[2Jwiped fake line", "user:***@db")
    for output in (run.stdout, run.log, run.verdict):
        assert output.replace("\n", "").isprintable()
        assert "hunter2" not in output
        assert "first-token" not in output


def test_a_password_stays_masked_where_a_long_message_is_cut(server, command):
    server.script += [failure(400, "x" * 570 + " https://bob:" + "hunter2" * 9 + "@host")]
    assert "hunter2" not in command("approve").ends(1).log


def test_json_logs_cover_even_a_usage_error(command):
    run = command("approve", "--grace=soon", "--log-format=json").ends(2, "--grace: 'soon' is not a duration")
    [line] = map(json.loads, run.log.splitlines())
    assert (line["level"], line["exit_code"]) == ("error", 2)


def test_a_pod_without_a_token_is_told_how_to_get_one(command, tmp_path):
    command("approve", WAVEGATE_SERVICE_ACCOUNT_DIR=str(tmp_path / "none")).ends(2, "automountServiceAccountToken")


def test_a_pod_imports_none_of_the_slow_libraries(server, command):
    server.script += [reply({"items": []})] * 9
    run = command("approve", "--grace=0", PYTHONPROFILEIMPORTTIME="1")
    assert run.process.wait() == 3
    imported = {line.rpartition("|")[2].strip() for line in run.log.splitlines()}
    assert "http.client" in imported
    assert imported.isdisjoint({"kubernetes", "structlog", "yaml", "urllib3", "asyncio"})
