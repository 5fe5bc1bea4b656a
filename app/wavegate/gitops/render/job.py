"""The hook's Job. It is tested to be the one in kustomize/base, where each setting has its reason."""

import math
from collections.abc import Mapping

from wavegate.core.errors import ExitCode
from wavegate.kube.resources import RawObject

LABELS = {"app.kubernetes.io/name": "wavegate"}
CHECKOV_SKIPS = {
    "checkov.io/skip1": "CKV_K8S_38=It needs its token to reach the API server",
    "checkov.io/skip2": "CKV_K8S_40=OpenShift assigns the UID, and elsewhere the image's is 65532",
    "checkov.io/skip3": "CKV_K8S_43=The image's digest is known only to whoever builds it",
    "checkov.io/skip4": "CKV_K8S_15=Passes once the image is named by its digest",
}


def spec(account: str, image: str, variables: Mapping[str, str], seconds: float, *, for_helm: bool) -> RawObject:
    # Helm gives a hook five minutes in all, which leaves time for one attempt.
    attempts, room = (1, 45) if for_helm else (3, 300)
    restricted = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    container = {
        "name": "wavegate",
        "image": image,
        "imagePullPolicy": "IfNotPresent",
        # The kubelet would take $(NAME) for a reference, and $$ for one dollar sign.
        "env": [{"name": name, "value": value.replace("$", "$$")} for name, value in variables.items()],
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "securityContext": {
            **restricted,
            "privileged": False,
            "readOnlyRootFilesystem": True,
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
        },
        "resources": {"requests": {"cpu": "10m", "memory": "32Mi"}, "limits": {"cpu": "100m", "memory": "128Mi"}},
    }
    final = [code.value for code in ExitCode if code not in (ExitCode.OK, ExitCode.ERROR)]
    return {
        "backoffLimit": attempts - 1,
        "activeDeadlineSeconds": attempts * math.ceil(seconds) + room,
        "podFailurePolicy": {
            "rules": [
                {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]},
                {"action": "FailJob", "onExitCodes": {"containerName": "wavegate", "operator": "In", "values": final}},
            ]
        },
        "template": {
            "metadata": {"labels": LABELS},
            "spec": {
                "restartPolicy": "Never",
                "serviceAccountName": account,
                "automountServiceAccountToken": True,
                "enableServiceLinks": False,
                "securityContext": restricted,
                "containers": [container],
            },
        },
    }
