"""`wavegate providers init` and `wavegate providers images`, with clusterctl's flags."""

import os
from typing import TYPE_CHECKING

from wavegate.config import options
from wavegate.config.command import Command, OfflineCommand
from wavegate.config.endpoints import Endpoints
from wavegate.config.options import Option, Texts, duration, switch, text, texts
from wavegate.config.settings import Settings
from wavegate.core.deadline import Deadline
from wavegate.kube.resources import EVERYTHING
from wavegate.rules.severities import for_crds
from wavegate.steps.context import Context, Report, Step

if TYPE_CHECKING:
    from wavegate.steps.providers.releases import ProviderSelection

_WAIT_SECONDS = 300


def _providers(name: str, description: str, short: str = "") -> Option[Texts]:
    return texts(name, description, metavar="NAME[:VERSION]", commas=True, short=short)


CORE = text("core", "the core provider (default on a first install: cluster-api)", metavar="NAME[:VERSION]")
OTHER_TYPES = (
    _providers("bootstrap", "bootstrap providers, or - for none (default on a first install: kubeadm)", "-b"),
    _providers("control-plane", "control plane providers, or - for none (default on a first install: kubeadm)", "-c"),
    _providers("infrastructure", "infrastructure providers", "-i"),
    _providers("ipam", "IPAM providers"),
    _providers("runtime-extension", "runtime extension providers"),
    _providers("addon", "add-on providers"),
)
# These two have names of their own, so that the variables for a run's config and namespace do not reach them.
CONFIG = text(
    "clusterctl-config", "clusterctl.yaml, as a path or a URL", metavar="FILE", aliases=("config",), is_path=True
)
TARGET_NAMESPACE = options.NAMESPACE._replace(
    name="target-namespace", help="install all providers in this namespace (default: each in its own)", bash_variable=""
)
GITHUB_URL = text(
    "github-url",
    "download releases from this GitHub Enterprise server instead of github.com",
    "https://github.com",
    metavar="URL",
)
WAIT = switch("wait-providers", "wait until the providers' controllers are Available")
WAIT_TIMEOUT = duration(
    "wait-provider-timeout", "how long --wait-providers waits (default: 300 seconds)", _WAIT_SECONDS
)
VALIDATE = switch(
    "validate", "refuse providers that do not fit together; --validate=false only warns (default: true)", default=True
)

_SELECTION = (CORE, *OTHER_TYPES, CONFIG, GITHUB_URL)


def _selection(settings: Settings, deadline: Deadline) -> "ProviderSelection":
    from wavegate.steps.providers import releases
    from wavegate.steps.providers.stores import Downloader

    by_type = {each.name: settings[each] for each in OTHER_TYPES} | {CORE.name: list(filter(None, [settings[CORE]]))}
    web = Downloader(deadline, settings[options.RETRY_FOR])
    return releases.select(by_type, settings[CONFIG], settings[GITHUB_URL], web, os.environ)


def _prepare(settings: Settings, endpoints: Endpoints) -> Step:
    from wavegate.steps.providers import initialization

    chosen = _selection(settings, endpoints.deadline)
    init_options = initialization.InitOptions(
        target_namespace=settings[TARGET_NAMESPACE],
        validate=settings[VALIDATE],
        wait_seconds=(settings[WAIT_TIMEOUT] or _WAIT_SECONDS) if settings[WAIT] else None,
        severities=for_crds(settings[options.RULES]),
    )

    def run(context: Context) -> None:
        initialization.run(
            context, chosen._replace(repositories=chosen.repositories.until(context.client.deadline)), init_options
        )

    return run


def list_images(settings: Settings, report: Report, deadline: Deadline) -> None:
    from wavegate.steps.providers import packages

    packages.list_images(_selection(settings, deadline), report)


INIT = Command(
    "providers init",
    "install Cluster API providers, as clusterctl init does",
    (*_SELECTION, TARGET_NAMESPACE, WAIT, WAIT_TIMEOUT, VALIDATE, options.RULES),
    _prepare,
    step="providers",
    needs=lambda *_: [EVERYTHING],
    common=tuple(each for each in options.COMMON if each is not options.NAMESPACE),
)
IMAGES = OfflineCommand(
    "providers images",
    "list the images that providers init would use on a new cluster",
    _SELECTION,
    # clusterctl's command takes a cluster, so scripts pass one.
    common=(
        options.TIMEOUT,
        options.RETRY_FOR,
        *(each._replace(help="") for each in (options.KUBECONFIG, options.CONTEXT)),
    ),
)
