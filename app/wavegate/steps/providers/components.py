"""A provider's file with its variables filled in, and the same with none of their values, for showing."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from wavegate.core import inputs, log
from wavegate.core.errors import UsageError
from wavegate.core.scalars import is_quoted
from wavegate.core.text import concealing, listing
from wavegate.formats import envsubst
from wavegate.steps.providers import manifests
from wavegate.steps.providers.configuration import Configuration
from wavegate.steps.providers.manifests import Document
from wavegate.steps.providers.repository_client import File


class Components(NamedTuple):
    label: str
    origin: str
    template: envsubst.Template
    configuration: Configuration

    @property
    def values(self) -> list[str]:
        return list(filter(None, map(self.configuration.variable, set(envsubst.names(self.template)))))

    def filled(self) -> list[Document]:
        try:
            return self._documents(envsubst.expand, self.configuration.variable)
        except UsageError as error:
            if not self.values:
                raise
            cause = concealing(str(error).removeprefix(self.origin), self.values)
            raise UsageError(f"{self.origin}{cause} (after substitution, which adds no quotes)") from None

    def masked(self) -> list[Document]:
        """Raises UsageError if the file has no shape without the values."""
        return self._documents(envsubst.expand_masked, self.configuration.variable)

    def with_placeholders(self) -> list[Document]:
        """Filled in as far as can be, with `<NAME>` for each missing variable."""
        variable = self.configuration.variable
        placeholders = {name: f"<{name}>" for name in envsubst.missing(self.template, variable)}
        return self._documents(envsubst.expand, lambda name: placeholders.get(name) or variable(name))

    def _documents(
        self, expand: Callable[[envsubst.Template, envsubst.Lookup], str], lookup: envsubst.Lookup
    ) -> list[Document]:
        try:
            text = expand(self.template, lookup)
        except envsubst.LimitError as error:
            raise UsageError(f"{self.origin}: {error}") from error
        return manifests.documents(text.encode(errors="replace"), self.origin, self.label, self.configuration.images)


def of(file: File, label: str, configuration: Configuration) -> Components:
    try:
        template = envsubst.parse(inputs.decode(file.data, file.origin))
    except envsubst.MalformedError as error:
        raise UsageError(f"{file.origin}:{error.line}: {error}") from error
    except envsubst.LimitError as error:
        raise UsageError(f"{file.origin}: {error}") from error
    # Kept, as clusterctl keeps them: a value may need them to stay text.
    if quoted := sorted(
        each for each in set(envsubst.names(template)) if is_quoted(configuration.variable(each) or "")
    ):
        log.warning(f"{file.origin}: the quotes around the value of {listing(quoted)} are inserted as part of it")
    return Components(label, file.origin, template, configuration)


def require_variables(all_components: Sequence[Components]) -> None:
    lacking = [
        f"{listing(names, limit=len(names))} (for {each.label})"
        for each in all_components
        if (names := envsubst.missing(each.template, each.configuration.variable))
    ]
    if lacking:
        raise UsageError(f"variables are not set: {'; '.join(lacking)}; set them in the environment or clusterctl.yaml")
