"""The releases of a GitHub repository."""

from typing import NamedTuple
from urllib.parse import quote

from wavegate.steps.providers.repositories.remote import Web, bearer

SITE = "https://github.com"


class GitHub(NamedTuple):
    web: Web
    site: str
    repository: str
    token: str

    def __str__(self) -> str:
        return f"{self.site}/{self.repository}/releases"

    def versions(self) -> list[str]:
        releases = self.web.pages(self._api, self._headers("application/vnd.github+json"))
        return [str(each.get("tag_name")) for each in releases if not each.get("draft")]

    def read(self, version: str, file: str) -> bytes | None:
        # A plain download does not count against the API's rate limit, but cannot reach a private repository.
        # An Enterprise server in private mode would answer it with a login page.
        url = f"{self}/download/{quote(version, safe='')}/{quote(file, safe='')}"
        response = None if self.token and self.site != SITE else self.web.get(url)
        if response is None and self.token and (asset := self._asset(version, file)):
            response = self.web.get(f"{self._api}/assets/{quote(asset)}", self._headers("application/octet-stream"))
        return None if response is None else response.body

    def _asset(self, version: str, file: str) -> str:
        release = self.web.json(
            f"{self._api}/tags/{quote(version, safe='')}", self._headers("application/vnd.github+json")
        )
        assets = release.get("assets") if isinstance(release, dict) else None
        return next((str(each["id"]) for each in assets or () if each.get("name") == file), "")

    @property
    def _api(self) -> str:
        root = "https://api.github.com" if self.site == SITE else f"{self.site}/api/v3"
        return f"{root}/repos/{self.repository}/releases"

    def _headers(self, accept: str) -> dict[str, str]:
        return {"Accept": accept, **bearer(self.token)}
