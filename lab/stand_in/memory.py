"""Spares the API server the stand-in's lists of what has not changed, which would take much of the tests' CPU."""

from typing import Any

from lab.api import Api, Object


class RememberingApi(Api):
    """etcd numbers all writes in a row, so a gap in the numbers shows that someone else has written."""

    def __init__(self, api: Api) -> None:
        super().__init__(*api.login, api.namespace)
        self._lists: dict[str, list[Object]] = {}
        self._revision = 0
        """As of which all those lists are true."""

    def catch_up(self) -> None:
        """Any list tells the present revision, and this one is empty."""
        self._note(self.call("GET", "/api/v1/podtemplates"))

    def listed(self, kind: str) -> list[Object]:
        if (path := self.path(kind)) not in self._lists:
            answer = self.call("GET", path)
            self._note(answer)
            self._lists[path] = answer["items"]
        return self._lists[path]

    def call(self, method: str, path: str, body: Object | None = None) -> Any:
        answer = super().call(method, path, body)
        if method != "GET":
            self._lists = {key: each for key, each in self._lists.items() if not path.startswith(key)}
            self._note(answer, own_writes=1)
        return answer

    def _note(self, answer: Object, own_writes: int = 0) -> None:
        # The answer to a deletion may have no number.
        revision = int(answer["metadata"].get("resourceVersion", 0))
        if revision != self._revision + own_writes:
            self._lists.clear()
        self._revision = revision
