"""Reads a repository and each release's catalogs, reports on each operator, and makes the edits that are due."""

from collections import Counter
from collections.abc import Sequence

from wavegate.config import options
from wavegate.config.commands import lint, migrate, readiness, route
from wavegate.config.settings import Settings
from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.core.results import Level, Result, at_level
from wavegate.core.text import counted, one_line
from wavegate.gitops import finishing, writing
from wavegate.gitops.catalogs import places, reading
from wavegate.gitops.catalogs.operators import Operator, operators_in
from wavegate.gitops.model import repository
from wavegate.gitops.model.files import checkout_of, scope_of
from wavegate.gitops.model.repository import Repository
from wavegate.gitops.readiness import due, platform, reporting
from wavegate.gitops.readiness.judging import Era, assess
from wavegate.steps.context import Report


def run(settings: Settings, report: Report) -> None:
    paths = settings[lint.MANIFESTS]
    if len(paths) != 1 or not settings[route.OPENSHIFT]:
        raise UsageError("write wavegate readiness PATH --openshift X.Y")
    if not settings[migrate.WRITE]:
        _report(paths[0], settings, report)
        return
    if paths[0] == inputs.STDIN:
        raise UsageError("--write needs a folder or a file, not stdin")
    with writing.recovered(checkout_of(scope_of(paths[0])), report, will_write=finishing.will_write(settings)):
        _report(paths[0], settings, report)


def _report(path: str, settings: Settings, report: Report) -> None:
    platforms = platform.platforms(settings[readiness.CURRENT_OPENSHIFT], settings[route.OPENSHIFT])
    releases, requests = [each.openshift for each in platforms], _requests(platforms, settings)
    reading.check_stdin_is_read_once([path], [one for each in requests if each for one in each.arguments])
    read = repository.read(path)
    others = [each.result for each in read.failed]
    others += [Result(Level.FAIL, str(each.place), f"not checked: {each.what}") for each in read.gaps]
    if not ((operators := operators_in(read.builds)) or others):
        raise UsageError(f"{path}: holds no Subscription")
    eras = [_era(each, request, operators, read) for each, request in zip(platforms, requests, strict=True)]

    assessments = assess(operators, eras)
    others = list(dict.fromkeys(others))
    report.data = {"openshift": releases[-1], "operators": [reporting.data_of(each, releases) for each in assessments]}
    counts = Counter(reporting.WORDS[each.status] for each in assessments)
    summary = f"for OpenShift {releases[-1]}, {', '.join(f'{count} {word}' for word, count in counts.items())}"
    diff = ""
    if settings[migrate.WRITE]:
        outcome, write = due.due_edits(assessments, path, read), finishing.will_write(settings)
        # An operator that needs an edit is itself a warning, so none can prevent the edits.
        diff = finishing.carry_out(
            outcome.edits, outcome.top, settings, report, stops_at_a_warning=False, shows_diff=False
        )
        others += outcome.left
        summary += f"; {'made' if write else 'would make'} {counted(outcome.moved, 'edit')} for OpenShift {releases[0]}"
        summary += ", after whose sync there are more" if outcome.has_more else ""
    results = [*map(reporting.result_of, assessments), *others]
    report.results += sorted(results, key=lambda each: list(Level).index(each.level), reverse=True)
    report.summaries.append(summary)
    if settings[options.FORMAT] == "markdown":
        report.output = reporting.as_markdown(assessments, others, releases)
        return
    report.text = reporting.edits_text(assessments, releases) + diff
    # A text takes the place of the results, unless one of them is a failure.
    if report.text and not at_level(results, Level.FAIL):
        report.text += "".join(f"{one_line(each.title)}\n  {one_line(each.message)}\n" for each in report.results)


def _requests(platforms: Sequence[platform.Platform], settings: Settings) -> list[places.CatalogRequest | None]:
    """Where the others are given by hand, no registry is asked for a release in between."""
    now, between, following = (
        settings[each] for each in (route.CATALOG, readiness.BETWEEN_CATALOG, readiness.NEXT_CATALOG)
    )
    if between and len(platforms) != 3:
        raise UsageError("--between-catalog needs a --current-openshift that is two releases before --openshift")
    last = places.CatalogRequest(following, platforms[-1].openshift, is_next=True)
    if len(platforms) == 1:
        return [last if following or not now else places.CatalogRequest(now, platforms[0].openshift)]
    is_wanted = between or not following or places.AUTO in following
    middle = [
        places.CatalogRequest(between, each.openshift, is_next=True) if is_wanted else None for each in platforms[1:-1]
    ]
    return [places.CatalogRequest(now, platforms[0].openshift), *middle, last]


def _era(
    release: platform.Platform, request: places.CatalogRequest | None, operators: list[Operator], read: Repository
) -> Era:
    is_whole = not (read.failed or read.gaps)
    return Era(release, places.load_for(operators, request, read.builds, is_whole=is_whole) if request else None)
