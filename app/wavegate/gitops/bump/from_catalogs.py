"""Learns from catalogs what each operator could become, and from git what it is."""

from collections.abc import Sequence

from wavegate.core.errors import UsageError
from wavegate.gitops.bump.subjects import Subject
from wavegate.gitops.catalogs import absence, reading
from wavegate.gitops.catalogs.model import Package


def learn(subjects: list[Subject], arguments: Sequence[str]) -> None:
    catalogs = reading.load(arguments, {each.operator.package for each in subjects})
    for subject in subjects:
        operator = subject.operator
        if (catalog := catalogs.serving(operator.source)) is None:
            problem = f"not checked, as no catalog was given for source {operator.source}"
        elif not (problem := absence.of_package(catalog, operator.package)):
            package = catalog.packages[operator.package]
            problem = absence.of_channel(package, subject.wanted_channel)
            if problem and subject.wanted_channel != operator.channel:
                raise UsageError(f"--to-channel: {problem}")
            # A channel that is gone can still be left, but one that OLM cannot order has no graph.
            for channel in {operator.channel, subject.subscribed_channel} & {"", *package.channels}:
                problem = problem or absence.of_channel(package, channel)
            if not problem and operator.pin:
                subject.package = package
                problem = _lost_pin(subject, package)
        subject.left_alone = subject.left_alone or problem


def _lost_pin(subject: Subject, package: Package) -> str:
    """A catalog may drop a version that still has upgrades. One with none must not pass for the newest."""
    channel, pin = subject.operator.channel, subject.operator.pin
    problem = absence.of_csv(package, channel, pin)
    if subject.version_of(pin) is None:
        return problem
    if subject.wanted_channel != channel or package.graph(channel).is_target(pin):
        return ""
    if package.graph(channel).successors(pin):
        return ""
    return f"{problem or f'another entry skips {pin}'}; nothing in its channel upgrades from it"
