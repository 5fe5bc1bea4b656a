"""A provider's file with its variables filled in, and the same with none of their values, for showing."""

from collections.abc import Sequence
from typing import NamedTuple

from wavegate.core.errors import UsageError
from wavegate.core.text import concealing, listing
from wavegate.steps.providers import rendering, substitution
from wavegate.steps.providers.configuration import Configuration
from wavegate.steps.providers.library import File
from wavegate.steps.providers.rendering import Document


class Components(NamedTuple):
    label: str
    origin: str
    template: substitution.Template
    configuration: Configuration

    @property
    def values(self) -> list[str]:
        return list(filter(None, map(self.configuration.variable, set(substitution.names(self.template)))))

    def filled(self) -> list[Document]:
        try:
            return self._documents(substitution.expand(self.template, self.configuration.variable))
        except UsageError as error:
            if not self.values:
                raise
            cause = concealing(str(error).removeprefix(self.origin), self.values)
            raise UsageError(f"{self.origin}{cause} (after substitution, which adds no quotes)") from None

    def masked(self) -> list[Document]:
        """Raises UsageError if the file has no shape without the values."""
        return self._documents(substitution.expand_masked(self.template, self.configuration.variable))

    def with_placeholders(self) -> list[Document]:
        """Filled in as far as can be, with `<NAME>` for each missing variable."""
        variable = self.configuration.variable
        placeholders = {name: f"<{name}>" for name in substitution.missing(self.template, variable)}
        return self._documents(
            substitution.expand(self.template, lambda name: placeholders.get(name) or variable(name))
        )

    def _documents(self, text: str) -> list[Document]:
        return rendering.documents(text.encode(errors="replace"), self.origin, self.label, self.configuration.images)


def of(file: File, label: str, configuration: Configuration) -> Components:
    utf16 = file.data.startswith((b"\xff\xfe", b"\xfe\xff"))
    try:
        template = substitution.parse(file.data.decode("utf-16" if utf16 else "utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UsageError(f"{file.origin}: not UTF-8 or UTF-16 text: {error.reason} at byte {error.start}") from error
    except substitution.MalformedError as error:
        raise UsageError(f"{file.origin}:{error.line}: {error}") from error
    return Components(label, file.origin, template, configuration)


def require_variables(all_components: Sequence[Components]) -> None:
    lacking = [
        f"{listing(names, limit=len(names))} (for {each.label})"
        for each in all_components
        if (names := substitution.missing(each.template, each.configuration.variable))
    ]
    if lacking:
        raise UsageError(f"variables are not set: {'; '.join(lacking)}; set them in the environment or clusterctl.yaml")
