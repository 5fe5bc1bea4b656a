"""A generic package of a GitLab project."""

from typing import NamedTuple
from urllib.parse import quote, unquote

from wavegate.steps.providers.repositories.remote import Web, bearer


class GitLab(NamedTuple):
    web: Web
    packages: str
    """The project's packages API."""
    package: str
    """Percent-encoded, as in the URL."""
    token: str

    def __str__(self) -> str:
        return f"{self.packages}/generic/{self.package}"

    def versions(self) -> list[str]:
        found = self.web.pages(f"{self.packages}?package_type=generic&package_name={self.package}", bearer(self.token))
        # The filter by name is a fuzzy one.
        return [str(each.get("version")) for each in found if each.get("name") == unquote(self.package)]

    def read(self, version: str, file: str) -> bytes | None:
        response = self.web.get(f"{self}/{quote(version, safe='')}/{quote(file, safe='')}", bearer(self.token))
        return None if response is None else response.body
