"""Downloads, with retries, and the words for each way in which they fail."""

import json
import time
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any, NamedTuple

from wavegate.core import web
from wavegate.core.deadline import Deadline
from wavegate.core.errors import UsageError, WavegateError
from wavegate.core.retry import Attempts, TransientError, retry
from wavegate.core.scalars import format_duration

_DOWNLOAD_SECONDS = 120.0
_MOST_PAGES = 100
_UNSTATED_LIMIT_SECONDS = 60.0


class Web(NamedTuple):
    deadline: Deadline
    patience: float
    token_name: str = ""
    """The variable that would hold this host's token."""

    def get(self, url: str, headers: Mapping[str, str] | None = None) -> web.Response | None:
        """None for a 404."""
        return retry(lambda: self._attempt(url, headers), Attempts(self.deadline, self.patience))

    def json(self, url: str, headers: Mapping[str, str]) -> Any:
        response = self.get(url, headers)
        return None if response is None else _decoded(url, response)

    def pages(self, url: str, headers: Mapping[str, str]) -> Iterator[dict[str, Any]]:
        """The items of a list, as GitHub and GitLab both page it. No link is followed: it would be sent the token."""
        for page in count(1):
            response = self.get(f"{url}{'&' if '?' in url else '?'}per_page=100&page={page}", headers)
            if response is None:
                raise UsageError(f"{web.shown(url)}: not found; check the URL or, if it is private, {self.token_name}")
            items = _decoded(url, response)
            if not isinstance(items, list) or page > _MOST_PAGES:
                raise WavegateError(f"{web.shown(url)}: the answer is not a list of at most {_MOST_PAGES} pages")
            yield from (each for each in items if isinstance(each, dict))
            if 'rel="next"' not in response.headers.get("link", "") and not response.headers.get("x-next-page"):
                return

    def _attempt(self, url: str, headers: Mapping[str, str] | None) -> web.Response | None:
        try:
            response = web.fetch("GET", url, seconds=min(_DOWNLOAD_SECONDS, self.deadline.remaining()), headers=headers)
        except web.TooLargeError as error:
            raise UsageError(str(error)) from error
        except web.WebError as error:
            if not self.deadline.remaining():
                raise self.deadline.error(f"the download of {web.shown(url)}") from error
            raise TransientError(str(error)) from error
        if response.status in (200, 404):
            return response if response.status == 200 else None
        problem = f"GET {web.shown(url)}: the server answered {response.status}"
        advice = f"; set or check {self.token_name}" if self.token_name else ""
        if (pause := _rate_limit(response)) is not None:
            raise TransientError(
                f"{problem}: rate limited for {format_duration(pause)}{advice}, or pin versions", retry_after=pause
            )
        if response.status == 408 or response.status >= 500:
            raise TransientError(problem)
        raise UsageError(problem + advice)


def _rate_limit(response: web.Response) -> float | None:
    """The seconds until it ends, if this is one."""
    headers = {name.removeprefix("x-"): value.strip() for name, value in response.headers.items()}
    if response.status not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    if headers.get("ratelimit-remaining") == "0" and headers.get("ratelimit-reset", "").isdecimal():
        return max(0.0, float(headers["ratelimit-reset"]) - time.time())
    if b"secondary rate limit" in response.body:
        return _UNSTATED_LIMIT_SECONDS
    return 0.0 if response.status == 429 else None


def bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"} if token else {}


def _decoded(url: str, response: web.Response) -> Any:
    try:
        return json.loads(response.body)
    except (ValueError, RecursionError) as error:
        raise WavegateError(f"{web.shown(url)}: the answer is not JSON") from error
