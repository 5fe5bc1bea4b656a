"""What wavegate's components need of the kustomization that lists them."""

from collections import Counter

from wavegate.gitops import shipped
from wavegate.gitops.model import jobs
from wavegate.gitops.model.manifests import Manifest, pin_of, subscriptions_in


def unmet_need(component: str, manifests: list[Manifest]) -> str:
    """Say why a component cannot be applied to these objects, in words that follow its name."""
    if component not in (shipped.APPROVE, shipped.APPROVE_LIVE):
        return ""
    found = subscriptions_in(manifests)
    if len(found) != 1:
        return f"needs exactly one Subscription, and finds {len(found)}; for several, use wavegate render"
    if component == shipped.APPROVE_LIVE or pin_of(found[0]):
        return ""
    return f"needs a pin, and {found[0].title} has none; set spec.startingCSV"


def cause_of_failure(before: list[Manifest]) -> str:
    """Explain why a component failed on these objects, if that is one of the usual mistakes."""
    hooks = [each for each in before if jobs.wavegate_container(each)]
    if not hooks:
        return "needs the hook; list it after approve or approve-live"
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
            return f"adds {title} a second time; list it once, and only one of approve and approve-live"
    return ""
