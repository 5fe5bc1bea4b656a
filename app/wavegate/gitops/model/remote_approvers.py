"""Finds the approvers that a build takes from a URL or a chart, and so does not hold as manifests."""

import os

from wavegate.core.errors import UsageError
from wavegate.gitops.model import approvers
from wavegate.gitops.model.approvers import Approver
from wavegate.gitops.model.files import KUSTOMIZATIONS, Files
from wavegate.gitops.model.inclusions import settings_of
from wavegate.gitops.model.kustomize import Build, is_remote
from wavegate.gitops.model.manifests import Place, list_at, place_of, text_at, texts_at
from wavegate.gitops.model.scripts import ANYWHERE

INCLUDING_KEYS = ("resources", "bases", "components")


def remote_approvers_of(build: Build, files: Files) -> list[Approver]:
    paths = dict.fromkeys(gap.place.file for gap in build.unevaluated)
    in_use = {each.namespace for each in build.manifests} if paths else set()
    found = []
    for path in (each for each in paths if os.path.basename(each) in KUSTOMIZATIONS):
        try:
            own, top = settings_of(files, path), settings_of(files, build.root)
        except UsageError:
            continue
        # If nothing else is in that namespace, an overlay in between has moved it all.
        stated = text_at(top, "namespace") or text_at(own, "namespace")
        namespace = stated if stated in in_use else ANYWHERE
        references = [each for key in INCLUDING_KEYS for each in texts_at(own, key) if is_remote(each)]
        references += [text_at(each, "name") for each in list_at(own, "helmCharts")]
        found += [approvers.named_by(each, place_of(each, Place(path, 1)), namespace) for each in references]
    return list(filter(None, found))
