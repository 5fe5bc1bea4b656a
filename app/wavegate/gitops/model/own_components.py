"""What wavegate's components need of the kustomization that lists them."""

import os
import re
from collections import Counter

from wavegate.config import removed
from wavegate.gitops import shipped
from wavegate.gitops.model import jobs
from wavegate.gitops.model.files import KUSTOMIZATIONS
from wavegate.gitops.model.manifests import Manifest, subscriptions_in


def made(manifest: Manifest) -> bool:
    """A component's objects are placed at the line that lists it."""
    return os.path.basename(manifest.place.file) in KUSTOMIZATIONS


def removal(reference: str, path: str) -> str:
    """Give the upgrade step, if a reference that leads to this path is to a component that wavegate no longer has."""
    match = re.fullmatch(r"(.*)/components/([-\w]+)/?(?:\?.*)?", os.path.abspath(path))
    if not (match and match[2] in removed.COMPONENTS):
        return ""
    is_url = "/kustomize/components/" in reference and not os.path.exists(match[1])
    if is_url or shipped.is_copy(match[1]):
        return f"the {match[2]} component has been removed: {removed.COMPONENTS[match[2]]}"
    return ""


def unmet_need(component: str, manifests: list[Manifest]) -> str:
    """Say why a component cannot be applied to these objects, in words that follow its name."""
    if component != shipped.APPROVE or (count := len(subscriptions_in(manifests))) == 1:
        return ""
    fix = "run `wavegate hook . --write`, which gives each its own" if count else "list it beside one"
    return f"needs exactly one Subscription, and finds {count}; {fix}"


def cause_of_failure(before: list[Manifest]) -> str:
    """Explain why a component failed on these objects, if that is one of the usual mistakes."""
    hooks = [each for each in before if jobs.wavegate_container(each)]
    if not hooks:
        return "needs the hook; list it after the hook's component"
    if len(hooks) > 1:
        return f"needs exactly one hook, and finds {len(hooks)}; list it beside each Subscription"
    if not hooks[0].namespace:
        return "needs to know the hook's namespace; give the Subscription a metadata.namespace"
    return ""


def repetition(before: list[Manifest], after: list[Manifest]) -> str:
    """kustomize refuses two objects of one name."""
    old = Counter(each.title for each in before)
    for title, count in Counter(each.title for each in after).items():
        if old[title] and count > old[title]:
            return f"adds {title} a second time; list it once"
    return ""
