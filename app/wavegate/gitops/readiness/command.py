"""Reads a repository and both releases' catalogs, and reports on each operator."""

from collections import Counter

from wavegate.config.commands import lint, readiness, route
from wavegate.config.settings import Settings
from wavegate.core.errors import UsageError
from wavegate.core.results import Level, Result, at_level
from wavegate.core.text import one_line
from wavegate.gitops.catalogs import places, reading
from wavegate.gitops.catalogs.operators import Neighbours, operators_in
from wavegate.gitops.model import repository
from wavegate.gitops.readiness import platform, reporting
from wavegate.gitops.readiness.judging import Upgrade, assess
from wavegate.steps.context import Report


def run(settings: Settings, report: Report) -> None:
    paths, now, following = settings[lint.MANIFESTS], settings[route.CATALOG], settings[readiness.NEXT_CATALOG]
    openshift = settings[route.OPENSHIFT]
    if len(paths) != 1 or not openshift:
        raise UsageError("write wavegate readiness PATH --openshift X.Y")
    current, target = platform.platforms(settings[readiness.CURRENT_OPENSHIFT], openshift)
    reading.check_stdin_is_read_once(paths, [*now, *following])
    read = repository.read(paths[0])
    unread = [each.result for each in read.failed]
    unread += [Result(Level.FAIL, str(each.place), f"not checked: {each.what}") for each in read.gaps]
    if not ((operators := operators_in(read.builds)) or unread):
        raise UsageError(f"{paths[0]}: holds no Subscription")
    requests = places.Request(now, current.openshift), places.Request(following, target.openshift, is_next=True)
    catalogs, next_catalogs = (places.load_for(operators, each, read.builds, is_whole=not unread) for each in requests)
    upgrade = Upgrade(Neighbours(operators), catalogs, next_catalogs, current, target)

    assessments = [assess(each, upgrade) for each in operators]
    results = [*map(reporting.result_of, assessments), *dict.fromkeys(unread)]
    report.results += sorted(results, key=lambda each: list(Level).index(each.level), reverse=True)
    report.data = {"openshift": target.openshift, "operators": [reporting.data_of(each) for each in assessments]}
    report.text = reporting.edits_text(assessments, target.openshift)
    # A text takes the place of the results, unless one of them is a failure.
    if report.text and not at_level(results, Level.FAIL):
        report.text += "".join(f"{one_line(each.title)}\n  {one_line(each.message)}\n" for each in report.results)
    counts = Counter(reporting.WORDS[each.status] for each in assessments)
    tally = ", ".join(f"{count} {word}" for word, count in counts.items())
    report.summaries.append(f"for OpenShift {target.openshift}, {tally}")
