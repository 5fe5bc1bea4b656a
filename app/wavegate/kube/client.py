"""The client of the Kubernetes API. Each read and write has a deadline, and is retried."""

import json
import re
import time
from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import urlencode

from wavegate.core.deadline import Deadline
from wavegate.core.retry import Attempts, TransientError, retry
from wavegate.kube.endpoint import Endpoint
from wavegate.kube.errors import (
    ExpiredError,
    ForbiddenError,
    NotFoundError,
    NotPermittedError,
    UnauthorizedError,
    error_for,
)
from wavegate.kube.resources import Permission, RawObject, Resource
from wavegate.kube.transport import Connection

T = TypeVar("T")

_REQUEST_SECONDS = 30.0
_BRIEF_SECONDS = 3.0
_WATCH_SECONDS = 60
"""Short, because a connection that died silently is only noticed when its watch should have ended."""
_SIGN_IN_ATTEMPTS = 3
_METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1, application/json"
_ACCESS_REVIEWS = Permission(Resource("authorization.k8s.io", "v1", "selfsubjectaccessreviews"), ("create",))
_NOT_YAML = "[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"


class Query(NamedTuple):
    """Some objects of one kind. Naming the permission here lets a 403 say which rule to add."""

    permission: Permission
    namespace: str = ""
    labels: str = ""
    fields: str = ""
    page_size: int = 250
    metadata_only: bool = False
    """Whether a list asks for each object's metadata alone."""

    def action(self, verb: str) -> str:
        return f"{verb} {self.permission.resource}" + (f" in namespace {self.namespace}" if self.namespace else "")

    def target(self, name: str = "", **parameters: object) -> str:
        selectors = {"labelSelector": self.labels, "fieldSelector": self.fields, **parameters}
        query = urlencode({key: value for key, value in selectors.items() if value}, doseq=True)
        return self.permission.resource.path(self.namespace, name) + (f"?{query}" if query else "")


class Listing(NamedTuple, Generic[T]):
    items: list[T]
    resource_version: str


class Client:
    """For one thread. A watch brings its own connection, and may run in another."""

    def __init__(self, endpoint: Endpoint, deadline: Deadline, *, patience: float) -> None:
        self.endpoint = endpoint
        self.deadline = deadline
        self._patience = patience
        self._request_seconds = endpoint.request_seconds or _REQUEST_SECONDS
        self._connection = Connection(endpoint)

    def briefly(self) -> "Client":
        """A client that soon gives up, for requests that the run can do without."""
        return self._with(patience=0.3, request_seconds=_BRIEF_SECONDS)

    def once(self) -> "Client":
        """A client that never repeats a request, for a write that must be decided afresh first."""
        return self._with(patience=0.0, request_seconds=self._request_seconds)

    def fork(self, deadline: Deadline) -> "Client":
        """A client for another thread."""
        return Client(self.endpoint, deadline, patience=self._patience)

    def attempts(self) -> Attempts:
        return Attempts(self.deadline, self._patience)

    def close(self) -> None:
        self._connection.close()

    def server_time(self) -> float:
        """Give our own Unix time, unless the last answer shows that the server's is earlier. That has whole seconds."""
        from email.utils import mktime_tz, parsedate_tz

        stated = parsedate_tz(self._connection.last_date)
        return min(time.time(), mktime_tz(stated) + 1) if stated else time.time()

    def is_denied(self, permission: Permission, verb: str, namespace: str) -> bool:
        """Ask without trying. Where the server will not say, the request itself must tell."""
        resource = permission.resource
        attributes = {"namespace": namespace, "verb": verb, "group": resource.group, "resource": resource.plural}
        review = {"spec": {"resourceAttributes": attributes | {"name": next(iter(permission.names), "")}}}
        try:
            return not self.create(_ACCESS_REVIEWS, "", review)["status"]["allowed"]
        except (ForbiddenError, NotFoundError):
            return False

    def get_path(self, path: str) -> RawObject:
        """Read a path that is no resource, such as /version."""
        return self._retry(self._request(f"get {path}", "GET", path, _decode))

    def find_path(self, path: str) -> RawObject | None:
        """Like `get_path`, but answer None if the server does not serve the path."""
        try:
            return self.get_path(path)
        except NotFoundError:
            return None

    def get(self, permission: Permission, namespace: str, name: str) -> RawObject:
        query = Query(permission, namespace)
        return self._permitted("get", query, self._request(query.action("get"), "GET", query.target(name), _decode))

    def find(self, permission: Permission, namespace: str, name: str) -> RawObject | None:
        try:
            return self.get(permission, namespace, name)
        except NotFoundError:
            return None

    def get_bytes(self, permission: Permission, namespace: str, target: str) -> bytes:
        """Read a subresource that is no JSON object, such as a log."""
        query = Query(permission, namespace)
        return self._permitted("get", query, self._request(query.action("get"), "GET", target, lambda _, body: body))

    def list(self, query: Query, parse: Callable[[RawObject], T]) -> Listing[T]:
        """Parse each page as it arrives, so that only what `parse` keeps stays in memory."""
        items: list[T] = []
        token = ""
        accept = _METADATA_ONLY if query.metadata_only else ""

        def next_page() -> RawObject:
            nonlocal token
            try:
                target = query.target(limit=query.page_size, **{"continue": token})
                return self._request(query.action("list"), "GET", target, _decode, accept=accept)()
            except ExpiredError:
                items.clear()
                token = ""
                raise

        while True:
            page = self._permitted("list", query, next_page)
            if "items" not in page:
                # Never mistake some other answer for "there are none".
                raise error_for(query.action("list"), 200, "the answer is not a list")
            items += map(parse, page.pop("items") or ())
            metadata = page.get("metadata") or {}
            if not (token := metadata.get("continue", "")):
                return Listing(items, metadata.get("resourceVersion", ""))

    def merge_patch(self, permission: Permission, namespace: str, name: str, patch: RawObject) -> RawObject:
        """The patch may be sent twice, so guard it with a resourceVersion unless that is harmless."""
        return self._write("patch", Query(permission, namespace), name, patch)

    def apply(
        self,
        permission: Permission,
        namespace: str,
        body: RawObject,
        field_manager: str,
        *,
        dry_run: bool = False,
        force: bool = True,
    ) -> RawObject:
        """Make a server-side apply. It takes `patch`, and `create` for a new object. `manifests` prepares the body."""
        query = Query(permission, namespace)
        target = query.target(
            body["metadata"]["name"],
            fieldManager=field_manager,
            force="true" if force else "",
            dryRun="All" if dry_run else "",
        )
        attempt = self._request(
            query.action("apply"), "PATCH", target, _decode, _as_yaml(body), "application/apply-patch+yaml"
        )
        return self._permitted("patch", query, attempt)

    def create(self, permission: Permission, namespace: str, body: RawObject) -> RawObject:
        """Name the object, so that a second attempt conflicts instead of making a second one."""
        return self._write("create", Query(permission, namespace), "", body)

    def delete(self, permission: Permission, namespace: str, name: str, *, only_if: RawObject | None = None) -> None:
        """`only_if` gives the `uid` or `resourceVersion` that the object must still have."""
        options = {"gracePeriodSeconds": 0, "propagationPolicy": "Background", "preconditions": only_if}
        self._write("delete", Query(permission, namespace), name, options)

    def watch(self, connection: Connection, query: Query, resource_version: str) -> Iterator[tuple[str, RawObject]]:
        """Yield (type, object) until the server ends the watch. Not retried: the cure is to list again."""
        action = query.action("watch")
        target = query.target(
            watch="true", resourceVersion=resource_version, allowWatchBookmarks="true", timeoutSeconds=_WATCH_SECONDS
        )
        with connection.exchange(action, "GET", target, seconds=self._request_seconds) as response:
            # Only now, so that a watch that never starts is noticed as soon as any other request.
            connection.allow(_WATCH_SECONDS + 10)
            for line in response:
                event = _decode(action, line)
                body = event.get("object") or {}
                if event.get("type") == "ERROR":
                    raise error_for(action, body.get("code", 500), body.get("message", ""))
                yield event["type"], body

    def _with(self, *, patience: float, request_seconds: float) -> "Client":
        variant = Client(self.endpoint, self.deadline, patience=patience)
        variant._request_seconds, variant._connection = request_seconds, self._connection
        return variant

    def _write(self, verb: str, query: Query, name: str, body: RawObject) -> RawObject:
        method, media_type = {
            "patch": ("PATCH", "application/merge-patch+json"),
            "create": ("POST", "application/json"),
            "delete": ("DELETE", "application/json"),
        }[verb]
        target = query.target(name, fieldManager="wavegate")
        attempt = self._request(query.action(verb), method, target, _decode, json.dumps(body).encode(), media_type)
        return self._permitted(verb, query, attempt)

    def _permitted(self, verb: str, query: Query, attempt: Callable[[], T]) -> T:
        try:
            return self._retry(attempt)
        except ForbiddenError as error:
            # Admission webhooks and terminating namespaces answer 403 too, and no RBAC rule would cure those.
            # A patch that applies a new object is checked as a create too.
            for needed in (verb, "create") if verb == "patch" else (verb,):
                if f"cannot {needed} resource" in str(error):
                    raise NotPermittedError(query.permission.missing(needed, query.namespace)) from error
            raise

    def _retry(self, attempt: Callable[[], T]) -> T:
        rejections = 0

        def signed_in() -> T:
            nonlocal rejections
            try:
                return attempt()
            except UnauthorizedError as error:
                # The token may have rotated since it was read.
                rejections += 1
                if rejections < _SIGN_IN_ATTEMPTS:
                    raise TransientError(str(error)) from error
                raise UnauthorizedError(f"{error}; the credentials are wrong or have expired") from error

        return retry(signed_in, self.attempts())

    def _request(
        self,
        action: str,
        method: str,
        target: str,
        decode: Callable[[str, bytes], T],
        payload: bytes | None = None,
        media_type: str = "",
        *,
        accept: str = "",
    ) -> Callable[[], T]:
        def attempt() -> T:
            seconds = min(self._request_seconds, self.deadline.remaining())
            try:
                with self._connection.exchange(
                    action, method, target, seconds=seconds, body=payload, media_type=media_type, accept=accept
                ) as response:
                    return decode(action, response.read())
            except TransientError as error:
                if not self.deadline.remaining():
                    raise self.deadline.error(f"the request to {action}") from error
                raise

        return attempt


def _as_yaml(body: RawObject) -> bytes:
    """JSON for the server's YAML parser, which rejects surrogate escapes, and rejects or folds a few characters."""
    text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
    return re.sub(_NOT_YAML, lambda found: f"\\u{ord(found[0]):04x}", text).encode(errors="replace")


def _decode(action: str, data: bytes) -> RawObject:
    try:
        decoded = json.loads(data)
    except ValueError:
        decoded = None
    if not isinstance(decoded, dict):
        raise TransientError(f"{action}: the answer is not a JSON object")
    return decoded
