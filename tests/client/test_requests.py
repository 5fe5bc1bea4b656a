"""Retries, deadlines, paging and credentials, against a scripted server."""

import pytest

from tests.support.scripted import drop, failure, page, reply, serving, stall, trickle
from wavegate.core.errors import DeadlineError, ExitCode
from wavegate.core.retry import TransientError, backoff
from wavegate.kube.client import Query
from wavegate.kube.errors import ApiError, ForbiddenError, UnauthorizedError
from wavegate.kube.resources import Permission, Resource

THINGS = Permission(Resource("example.com", "v1", "things"), ("list", "patch"))


def names(client):
    return client.list(Query(THINGS, "ns"), lambda raw: raw["metadata"]["name"]).items


def cut_short(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{")
    drop(handler)


@pytest.mark.parametrize(
    "fault", [*map(failure, (429, 500, 502, 503, 504)), drop, cut_short, reply(b"<html>a proxy's page</html>")]
)
def test_a_passing_fault_is_retried(server, connect, fault):
    server.script += [fault, page("a")]
    assert names(connect()) == ["a"]


def test_retry_after_is_honoured(server, connect):
    server.script += [failure(429, Retry_After=1), page("a")]
    names(connect())
    assert server.seen[1]["at"] - server.seen[0]["at"] >= 1


def test_a_retry_after_beyond_the_deadline_is_not_slept_through(server, connect):
    server.script += [failure(429, "slow down", Retry_After=21600)]
    with pytest.raises(TransientError, match="429: slow down"):
        names(connect())


def test_pauses_grow_to_a_ceiling_and_vary():
    first, third, late = ([backoff(failures) for _ in range(50)] for failures in (1, 3, 5000))
    assert max(first) < min(third) < max(third) < min(late) <= max(late) <= 5
    assert len(set(first)) > 1


def test_a_server_that_keeps_failing_is_given_up_on(server, connect):
    server.script += [failure(503, "etcd is down")] * 20
    with pytest.raises(TransientError, match=r"etcd is down \(gave up after") as raised:
        names(connect(patience=1))
    assert raised.value.exit_code == ExitCode.ERROR


@pytest.mark.parametrize("status", [302, 400, 403, 404, 409, 422])
def test_a_final_answer_is_not_retried(server, connect, status):
    server.script += [failure(status), page("a")]
    with pytest.raises(ApiError):
        names(connect())
    assert len(server.seen) == 1


@pytest.mark.parametrize("fault", [stall, trickle])
def test_no_answer_outlasts_the_deadline(server, connect, fault):
    server.script += [fault]
    with pytest.raises(DeadlineError, match=r"list things\.example\.com in namespace ns"):
        names(connect(seconds=0.5))


def test_an_object_that_is_no_list_is_not_read_as_an_empty_one(server, connect):
    server.script += [reply({"hello": "there"})]
    with pytest.raises(ApiError, match="not a list"):
        names(connect())


def test_a_body_that_is_no_status_is_never_shown(server, connect):
    server.script += [reply({"kind": "Secret", "message": "hunter2"}, 400)]
    with pytest.raises(ApiError) as raised:
        names(connect())
    assert "hunter2" not in str(raised.value)


def test_pages_are_followed_and_a_failed_one_is_asked_for_again(server, connect):
    server.script += [page("a", more="t1"), failure(500), page("b", more="t2"), page("c")]
    assert names(connect()) == ["a", "b", "c"]
    assert [request.get("continue") for request in server.seen] == [None, "t1", "t1", "t2"]


def test_an_expired_page_token_starts_the_list_again(server, connect):
    server.script += [page("gone", more="t1"), failure(410), page("a", more="t2"), page("b")]
    assert names(connect()) == ["a", "b"]


def test_a_rotated_token_is_used_from_the_next_attempt(server, connect):
    def rotate(handler):
        (server.folder / "token").write_text("second-token")
        failure(401)(handler)

    server.script += [rotate, page("a")]
    assert names(connect()) == ["a"]
    assert [request["authorization"] for request in server.seen] == ["Bearer first-token", "Bearer second-token"]


def test_a_token_that_stays_wrong_is_an_error(server, connect):
    server.script += [failure(401)] * 9
    with pytest.raises(UnauthorizedError, match="wrong or have expired"):
        names(connect())


def test_a_mangled_token_is_not_quoted(server, connect):
    (server.folder / "token").write_text("hunter2\nsecond line")
    with pytest.raises(UnauthorizedError) as raised:
        names(connect())
    assert "hunter2" not in str(raised.value)


def test_a_denial_by_rbac_names_the_rule_and_any_other_keeps_its_own_words(server, connect):
    server.script += [failure(403, 'User "u" cannot patch resource "things"'), failure(403, "denied by a webhook")]
    with pytest.raises(
        ForbiddenError, match=r"may not patch things.example.com in namespace ns.*verbs: \[list, patch\]"
    ):
        connect().merge_patch(THINGS, "ns", "a", {})
    with pytest.raises(ForbiddenError, match="denied by a webhook"):
        connect().merge_patch(THINGS, "ns", "a", {})


def test_names_stay_inside_their_path_segment(server, connect):
    server.script += [reply({})]
    connect().merge_patch(THINGS, "n/s", "../x?y#z", {})
    assert server.seen[0]["path"] == "/apis/example.com/v1/namespaces/n%2Fs/things/..%2Fx%3Fy%23z"


def test_ipv6(tmp_path, connect):
    with serving(tmp_path / "six", "::1") as six:
        six.script += [page("a")]
        assert names(connect(to=six)) == ["a"]


def test_proxy_variables_do_not_apply_in_a_cluster(server, connect, tmp_path, monkeypatch):
    with serving(tmp_path / "proxy") as proxy:
        for variable in ("HTTPS_PROXY", "https_proxy", "ALL_PROXY"):
            monkeypatch.setenv(variable, f"http://127.0.0.1:{proxy.port}")
        server.script += [page("a")]
        assert names(connect(patience=0)) == ["a"]


def test_a_server_of_another_authority_gets_no_token(server, connect, tmp_path):
    with serving(tmp_path / "other") as other:
        other.folder = server.folder
        with pytest.raises(ApiError, match="not trusted"):
            names(connect(to=other))
        assert other.seen == []
