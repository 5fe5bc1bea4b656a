"""The wait loop keeps its copy current through whatever happens to a watch."""

import math

import pytest

from tests.support.scripted import drop, events, failure, item, page, stall
from wavegate.core.errors import DeadlineError
from wavegate.kube import mirror
from wavegate.kube.client import Query
from wavegate.kube.resources import Permission, Resource

THINGS = Query(Permission(Resource("example.com", "v1", "things"), ("list", "watch")), "ns")


def follow_until(client, *wanted):
    feed = mirror.Feed(client, THINGS, lambda raw: raw)
    feed.refresh()
    mirror.wait_for(client, lambda: [feed], lambda: None if sorted(feed.items) == list(wanted) else math.inf)


def requests(server):
    return [f"watch {each['resourceVersion']}" if "watch" in each else "list" for each in server.seen]


def test_it_lists_and_then_watches_from_that_version(server, connect):
    server.script += [page("a", version="7"), events(("ADDED", item("b")), ("DELETED", item("a")), then=stall)]
    follow_until(connect(), "b")
    assert requests(server) == ["list", "watch 7"]


@pytest.mark.parametrize(
    "fault",
    [
        failure(410),
        failure(504, "Too large resource version"),
        failure(429),
        events(("ERROR", {"code": 410})),
        events(("ERROR", {"code": 504})),
        events(then=drop),
        events(),
        drop,
    ],
)
def test_after_a_broken_watch_it_lists_again_and_misses_no_deletion(server, connect, fault):
    server.script += [page("a"), fault, page(version="9"), events(("ADDED", item("b")), then=stall)]
    follow_until(connect(), "b")
    assert requests(server) == ["list", "watch 1", "list", "watch 9"]


def test_a_watch_that_ran_its_course_resumes_from_the_last_bookmark(server, connect, monkeypatch):
    monkeypatch.setattr(mirror, "_HEALTHY_WATCH_SECONDS", 0)
    bookmark = ("BOOKMARK", {"metadata": {"resourceVersion": "42"}})
    server.script += [page("a"), events(bookmark), events(("ADDED", item("b")), then=stall)]
    follow_until(connect(), "a", "b")
    assert requests(server) == ["list", "watch 1", "watch 42"]


def test_it_polls_where_it_may_not_watch(server, connect):
    server.script += [page("a"), failure(403), page("a"), failure(500), page("b")]
    follow_until(connect(), "b")
    assert requests(server) == ["list", "watch 1", "list", "list", "list"]


def test_a_quiet_watch_ends_at_the_deadline_with_no_further_request(server, connect):
    server.script += [page("a"), events(then=stall)]
    with pytest.raises(DeadlineError):
        follow_until(connect(seconds=1.5), "never")
    assert requests(server) == ["list", "watch 1"]
