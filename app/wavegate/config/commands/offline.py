"""The settings of the commands for a repository. Those that several share come first."""

import re

from wavegate.config import options
from wavegate.config.command import OfflineCommand
from wavegate.config.commands.pending import ALL_NAMESPACES
from wavegate.config.options import choice, switch, text, texts


def _parse_release(text: str) -> str:
    match = re.fullmatch(r"v?([45])\.([0-9]{1,2})(\.[0-9]+)?", text)
    if match is None or (int(match[1]), int(match[2])) < (4, 3):
        raise ValueError(f"{text!r} is not a release of OpenShift from 4.3 on; write it as in 4.20")
    return f"{match[1]}.{int(match[2])}"


def _parse_image(image: str) -> str:
    if not re.fullmatch(r"[a-z0-9][-\w.]*(:[0-9]+(?=/))?(/[-\w.]+)*(:\w[-\w.]*)?(@sha256:[0-9a-f]{64})?", image):
        raise ValueError(f"{image!r} is not an image such as registry.example.com/wavegate:1.0.0")
    return image


def _parse_move(text: str) -> str:
    if not re.fullmatch(r"[^=\s]+=\S+", text):
        raise ValueError(f"{text!r}: write NAME=CHANNEL, with the name of a Subscription or a package")
    return text


REPOSITORY = texts("repository", "a repository's folder, or a folder or file in it", metavar="PATH", positional=True)
MANIFESTS = texts("manifests", "a repository's folder, a file, or - for stdin", metavar="PATH", positional=True)
COMPONENT = text(
    "component", "the folder that wavegate init wrote (default: the repository's only one)", metavar="FOLDER"
)
WRITE = switch("write", "change the files (default: only show the changes)")
CATALOG = texts(
    "catalog",
    "an operator catalog: docker://IMAGE, a folder, a file, - for stdin, or auto, which finds the images; with "
    "SOURCE=, only for Subscriptions with that spec.source",
    metavar="[SOURCE=]PLACE",
)
OPENSHIFT = text(
    "openshift", "the release of OpenShift, which has its own catalogs", metavar="X.Y", parse=_parse_release
)
_FOR_READING = (options.TIMEOUT, options.FAIL_ON_WARN)
_FOR_EDITING = (options.TIMEOUT, options.DRY_RUN, options.FAIL_ON_WARN)

INIT_FOLDER = texts("folder", "a new or empty folder, or one that init has written", metavar="FOLDER", positional=True)
INIT_IMAGE = text(
    "image", "the wavegate image; with no tag or digest, its tag is wavegate's version", parse=_parse_image
)
INIT = OfflineCommand(
    "init", "write the hook's component and the cluster's set-up into a repository", (INIT_FOLDER, INIT_IMAGE)
)

PACKAGE_AND_FOLDER = texts(
    "package-and-folder",
    "the operator's package, and the folder for its files",
    metavar="PACKAGE FOLDER",
    positional=True,
)
ADD_CHANNEL = text("channel", "the channel to follow (default: the package's own default)", metavar="NAME")
PIN = text("pin", "the version to install (default: the channel's head)", metavar="CSV")
ADD_NAMESPACE = options.NAMESPACE._replace(
    help="where to install it (default: where its bundle suggests, or else a namespace of its own name)",
    bash_variable="",
)
ADD = OfflineCommand(
    "add",
    "write a new operator into a repository, pinned and with its hook",
    (PACKAGE_AND_FOLDER, CATALOG, OPENSHIFT, ADD_CHANNEL, PIN, ADD_NAMESPACE, COMPONENT, WRITE),
    _FOR_EDITING,
)

ADOPT_FOLDER = texts("folder", "the folder of this cluster's operators", metavar="FOLDER", positional=True)
ADOPT = OfflineCommand(
    "adopt",
    "write the operators that a cluster runs into a repository, pinned where they are",
    (ADOPT_FOLDER, ALL_NAMESPACES, COMPONENT, WRITE),
    options.COMMON,
)

HOOK = OfflineCommand(
    "hook",
    "give each Subscription of a kustomization its hook, however many it holds",
    (REPOSITORY, COMPONENT, WRITE),
    _FOR_EDITING,
)

SKIP = texts("skip", "do not report findings with this name", metavar="FINDING", commas=True)
BASE = text(
    "base",
    "with --catalog, check that OLM can upgrade from each startingCSV at this git revision to the present one",
    metavar="REF",
)
LINT = OfflineCommand(
    "lint",
    "find mistakes in a GitOps repository's hooks and Subscriptions",
    (MANIFESTS, SKIP, CATALOG, OPENSHIFT, BASE),
    _FOR_READING,
    options.output_with("sarif", "github"),
)

MIGRATE_IMAGE = INIT_IMAGE._replace(
    help="the hooks' image, if --component is the path or git URL of kustomize/components/approve"
)
OTHER_SCRIPTS = switch("other-scripts", "also replace a Job with an unknown script, if that does nothing but approve")
MIGRATE = OfflineCommand(
    "migrate",
    "replace the shell-script Jobs that approve InstallPlans with wavegate hooks",
    (REPOSITORY, COMPONENT, MIGRATE_IMAGE, OTHER_SCRIPTS, WRITE),
    _FOR_EDITING,
)

PACKAGE = texts(
    "package", "the operator's package, as in a Subscription's spec.name", metavar="PACKAGE", positional=True
)
ROUTE_CHANNEL = text("channel", "the Subscription's channel (default: all of them, as in OLM)", metavar="NAME")
FROM = text("from", "the CSV that is installed", metavar="CSV")
TO = text("to", "the CSV to reach (default: the one at which OLM's own offers end)", metavar="CSV")
ROUTE = OfflineCommand(
    "route",
    "show the upgrades that lead from one version to another",
    (PACKAGE, CATALOG, OPENSHIFT, ROUTE_CHANNEL, FROM, TO),
    (options.TIMEOUT,),
)

STATUS = OfflineCommand(
    "status",
    "list each root's operators, with the pin and the newest version that it can reach",
    (MANIFESTS, CATALOG, OPENSHIFT),
    _FOR_READING,
    options.output_with("markdown"),
)

FROM_CLUSTER = switch("from-cluster", "take the versions that OLM offers in a cluster, instead of reading a catalog")
POLICY = choice("policy", "the largest kind of upgrade to make (default: minor)", "patch", "minor", "major")._replace(
    default="minor"
)
ONLY = texts("only", "upgrade only these Subscriptions or packages", metavar="[NAMESPACE/]NAME", commas=True)
TO_CHANNEL = texts(
    "to-channel", "move a Subscription or a package to this channel", metavar="NAME=CHANNEL", parse=_parse_move
)
BUMP = OfflineCommand(
    "bump",
    "set each startingCSV in a repository to the newest version a sync can reach",
    (REPOSITORY, CATALOG, OPENSHIFT, FROM_CLUSTER, POLICY, ONLY, TO_CHANNEL, WRITE),
    options.COMMON,
    options.output_with("markdown"),
)

NEXT_CATALOG = texts(
    "next-catalog", "the catalog of the OpenShift release to upgrade to, given like --catalog", metavar="[SOURCE=]PLACE"
)
BETWEEN_CATALOG = texts(
    "between-catalog", "the catalog of the release in between, for an upgrade by two releases", metavar="[SOURCE=]PLACE"
)
CURRENT_OPENSHIFT = text(
    "current-openshift",
    "the release that runs now, which after the upgrade is --openshift (default: the one before)",
    metavar="X.Y",
    parse=_parse_release,
)
READINESS = OfflineCommand(
    "readiness",
    "list the edits that a repository's operators need for an upgrade to --openshift",
    (MANIFESTS, CATALOG, BETWEEN_CATALOG, NEXT_CATALOG, OPENSHIFT, CURRENT_OPENSHIFT, WRITE),
    _FOR_EDITING,
    options.output_with("markdown"),
)

DATASOURCE = OfflineCommand(
    "datasource",
    "print the versions that each operator can upgrade to, as JSON for Renovate",
    (MANIFESTS, CATALOG, OPENSHIFT),
    (options.TIMEOUT,),
)
