"""The hook's Job: the one in kustomize/base, with this hook's account, image, variables and deadline."""

import math
from collections.abc import Mapping

from wavegate.gitops import shipped
from wavegate.kube.resources import RawObject

_SPARE_SECONDS = 300
"""For image pulls and back-off, beyond the attempts themselves."""
_SPARE_SECONDS_UNDER_HELM = 45


def manifest(account: str, image: str, variables: Mapping[str, str], seconds: float, *, for_helm: bool) -> RawObject:
    """Build the Job, which still has the base's metadata. `seconds` is the timeout of one attempt."""
    job = shipped.base_job()
    spec = job["spec"]
    if for_helm:
        # Helm gives a hook five minutes in all, which leaves time for one attempt.
        spec["backoffLimit"] = 0
    spare = _SPARE_SECONDS_UNDER_HELM if for_helm else _SPARE_SECONDS
    spec["activeDeadlineSeconds"] = (spec["backoffLimit"] + 1) * math.ceil(seconds) + spare
    pod = spec["template"]["spec"]
    pod["serviceAccountName"] = account
    [container] = pod["containers"]
    container["image"] = image
    # The kubelet would take $(NAME) for a reference, and $$ for one dollar sign.
    container["env"] = [{"name": name, "value": value.replace("$", "$$")} for name, value in variables.items()]
    return job
